"""Be an OSDP reader to an access panel, on a thread of its own."""

import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Event, Thread

import osdp

from edge_runtime.domain.settings import OsdpSettings

REFRESH_SECONDS = 0.02
RETRY_SECONDS = 2
FRESH_SECONDS = 1.0  # libosdp would keep a read for ever, and the panel would then open late


def wiegand(card: str, bits: int) -> bytes | None:
    """The card's number between two parity bits, padded to whole bytes. None if it does not fit."""
    number, size = int(card, 10 if card.isdigit() else 16), bits - 2
    if number >> size:
        return None
    even = (number >> size // 2).bit_count() % 2
    odd = 1 - (number % (1 << size // 2)).bit_count() % 2
    frame = even << size + 1 | number << 1 | odd
    return (frame << -bits % 8).to_bytes((bits + 7) // 8)


class Panel:
    def __init__(self, settings: OsdpSettings, undelivered: Callable[[str], object]) -> None:
        self._settings, self._undelivered = settings, undelivered
        self._reads: SimpleQueue[tuple[str | None, float]] = SimpleQueue()
        self._closing = Event()
        self.problem: str | None = "there is no secure channel to the panel yet"
        self._thread = Thread(target=self._run, name="osdp", daemon=True)
        self._thread.start()

    def send(self, card: str | None) -> None:
        self._reads.put((card, time.monotonic() + FRESH_SECONDS))

    def close(self) -> None:
        self._closing.set()
        self._thread.join(1)

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                with osdp.SerialChannel(self._settings.port, self._settings.baud) as channel:
                    self._serve(self._reader(channel))
            except Exception as error:  # whatever befalls the line, the door goes on
                self.problem = f"{self._settings.port} cannot be used: {error}"
                self._closing.wait(RETRY_SECONDS)
                while not self._reads.empty():
                    self._reads.get()
                    self._undelivered(self.problem)

    def _reader(self, channel: osdp.Channel) -> osdp.PeripheralDevice:
        settings = self._settings
        info = osdp.PDInfo(
            settings.address,
            channel,
            scbk=bytes.fromhex(settings.key),
            flags=[osdp.LibFlag.EnforceSecure],
            baud_rate=settings.baud,
        )
        capabilities = osdp.PDCapabilities([(osdp.Capability.CardDataFormat, 1, 1)])
        return osdp.PeripheralDevice(info, capabilities, osdp.LogLevel.Emergency, _refuse_changes)

    def _serve(self, reader: osdp.PeripheralDevice) -> None:
        """libosdp's own thread could send a read between its deadline and the flush."""
        flush_at = float("inf")
        while not self._closing.is_set():
            try:
                card, deadline = self._reads.get(timeout=REFRESH_SECONDS)
                if problem := self._submit(reader, card):
                    self._undelivered(problem)
                else:
                    flush_at = min(flush_at, deadline)
            except Empty:
                pass
            if time.monotonic() >= flush_at:
                flush_at = float("inf")
                if reader.flush_events():
                    self._undelivered("the panel did not fetch the card in time")
            reader.ctx.refresh()
            while reader.get_command(-1):  # or they would pile up
                pass
            self.problem = None if reader.is_sc_active() else "no secure channel to the panel"

    def _submit(self, reader: osdp.PeripheralDevice, card: str | None) -> str | None:
        bits = self._settings.bits
        if card is None:
            return "the person has no card number for the panel"
        if not (data := wiegand(card, bits)):
            return f"the person's card number does not fit in {bits} bits"
        if not reader.is_sc_active():
            return "no secure channel to the panel"
        reader.submit_event(osdp.events.CardRead(data=data, bits=bits))
        return None


def _refuse_changes(command: osdp.commands.Command) -> None:
    """The key, the address and the speed are in the settings, which a panel cannot change."""
    if isinstance(command, osdp.commands.Keyset | osdp.commands.Comset):
        raise osdp.NakError
