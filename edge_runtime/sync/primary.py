"""The primary: publish the store, and answer the followers' reports."""

import os
import time
from collections import defaultdict
from functools import partial

from edge_runtime.domain.author import acting
from edge_runtime.domain.errors import EdgeIdError, StoreBusyError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.settings import Settings
from edge_runtime.modalities import MODALITIES
from edge_runtime.operations.errands import Answer, Errand, carry_out
from edge_runtime.operations.retention import keep
from edge_runtime.recognizer import Recognizer
from edge_runtime.store import events
from edge_runtime.store.database import Database
from edge_runtime.store.mirror import Mirror, PersonRecord
from edge_runtime.store.people import People
from edge_runtime.store.site import Membership, Site, Terminal
from edge_runtime.sync import envelopes
from edge_runtime.sync.envelopes import Message
from edge_runtime.sync.link import Link
from edge_runtime.sync.membership import invitation_key
from edge_runtime.sync.messages import FROM, HEAD, PEOPLE, TO, Head, Hello, Reply, Report
from edge_runtime.sync.publisher import Publisher
from edge_runtime.sync.recovery import Recovery, learn_removals


class Primary:
    def __init__(self, database: Database, me: Membership, link: Link, settings: Settings) -> None:
        self._database, self._site, self._me, self._link = database, Site(database), me, link
        self._settings, self._publisher = settings, Publisher(database, me, link)
        self._recovery: Recovery | None = None
        if self._site.progress().is_restored:
            self._recovery = Recovery(database, link, self._publisher.version)
        self._nonces: dict[str, bytes] = defaultdict(lambda: os.urandom(16))
        self._answers: dict[str, Answer] = {}  # each terminal's last, in case its reply is lost
        self._keys_sent: int | None = None
        self._expected: int | None = None  # the version that the broker should have retained

    @property
    def is_busy(self) -> bool:
        return self._publisher.is_busy and self._link.is_connected

    def connected(self) -> None:
        self._link.subscribe(HEAD, f"{FROM}+/+")
        self._keys_sent, self._expected = None, self._publisher.version
        self._publisher.start_afresh()
        if self._recovery:
            self._recovery.connected()

    def hear(self, topic: str, payload: bytes) -> None:
        terminal_id, _, kind = topic.removeprefix(FROM).partition("/")
        if topic == HEAD or kind == "head":
            self._consider(self._open(HEAD, payload, Head), is_retained=topic == HEAD)
        elif topic.startswith(PEOPLE) and self._recovery:
            self._recovery.replica.offer(self._open(topic, payload, PersonRecord))
        elif terminal := next(
            (one for one in self._site.terminals() if one.id == terminal_id), None
        ):
            if kind == "hello":
                self._welcome(terminal, topic, payload)
            elif terminal.exchange_key:
                key = envelopes.link_key(self._me.secret, terminal.exchange_key)
                self._answer(terminal, envelopes.unseal(key, topic, payload, Report))

    def tick(self) -> None:
        if self._recovery and self._recovery.is_over():
            self._recovery.end()
            self._publisher.start_afresh(self._recovery.version)
            self._recovery, self._keys_sent = None, None
        if self._recovery or not self._link.is_connected:
            return
        if self._keys_sent != (number := self._publisher.key_number):
            for terminal in self._site.terminals():
                self._reply(terminal, b"")
            self._keys_sent = number
        self._publisher.tick()

    def _open(self, topic: str, payload: bytes, kind: type[Message]) -> Message:
        key_for = partial(envelopes.site_key, self._me.secret)
        return envelopes.receive(self._me.address.verifying_key, key_for, topic, payload, kind)

    def _consider(self, head: Head, *, is_retained: bool) -> None:
        publisher = self._publisher
        is_own = head.version == publisher.version
        if not is_own and (
            learn_removals(self._database, head) or head.version > publisher.version
        ):
            publisher.start_afresh(head.version)
        if self._recovery:
            self._recovery.consider(head)
        if is_retained and self._expected is not None:
            if head.version != self._expected:  # the broker has lost its state, or some of it
                publisher.repeat(Mirror(self._database).digests())
            self._expected = None

    def _welcome(self, terminal: Terminal, topic: str, payload: bytes) -> None:
        hello = envelopes.unseal(invitation_key(self._me, terminal.id), topic, payload, Hello)
        if self._recovery or terminal.is_expelled:
            return
        if not terminal.exchange_key:
            envelopes.link_key(self._me.secret, hello.exchange_key)  # a bad one is never stored
            with self._database.transaction():
                terminal = Terminal(terminal.id, terminal.name, hello.exchange_key)
                self._site.save_terminal(terminal)
                events.log(self._database, Kind.SITE_CHANGED, f"{terminal.name} joined")
            self._publisher.look_again()
        self._reply(terminal, b"")

    def _answer(self, terminal: Terminal, report: Report) -> None:
        if terminal.is_expelled or report.echo != self._nonces[terminal.id]:
            self._reply(terminal, report.nonce)
            return
        with self._database.transaction():
            keep(People(self._database), report.events, self._settings.retention, terminal.name)
            last = report.events[-1].uuid if report.events else None
            self._site.heard(terminal.id, time.time(), report.condition, last)
            self._site.update_progress(in_touch=time.time())
        if self._recovery:
            self._recovery.heard(terminal.id, report.condition.version)
        elif report.errand:
            self._run(report.errand, terminal)
        self._publisher.repeat(report.wanted)
        del self._nonces[terminal.id]
        self._reply(terminal, report.nonce, is_accepted=True)

    def _run(self, errand: Errand, terminal: Terminal) -> None:
        earlier = self._answers.get(terminal.id)
        if errand.modality not in MODALITIES or (earlier and earlier.id == errand.id):
            return
        home = self._database.path.parent
        try:
            with (
                Recognizer.load(home, self._settings, errand.modality, cropped=False) as recognizer,
                acting(f"{errand.author} at {terminal.name}"),
            ):
                answer = Answer(errand.id, carry_out(recognizer.registry(), errand).id)
        except StoreBusyError:
            raise
        except (EdgeIdError, KeyError, ValueError) as error:  # the latter two, for a bad sample
            answer = Answer(errand.id, error=str(error))
        self._answers[terminal.id] = answer

    def _reply(self, terminal: Terminal, echo: bytes, *, is_accepted: bool = False) -> None:
        if not terminal.exchange_key:
            return
        count = 0 if terminal.is_expelled else self._publisher.key_number + 1
        reply = Reply(
            self._nonces[terminal.id],
            echo,
            [envelopes.site_key(self._me.secret, number) for number in range(count)],
            None if self._recovery else self._publisher.version,
            is_accepted,
            self._site.news_of(terminal.id)[2],
            self._answers.get(terminal.id),
        )
        key, topic = envelopes.link_key(self._me.secret, terminal.exchange_key), TO + terminal.id
        self._link.publish(topic, envelopes.seal(key, topic, reply), retain=True)
