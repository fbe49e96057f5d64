"""This terminal's place in a site of several doors, and the terminals that it knows."""

from dataclasses import dataclass

import msgspec

from edge_runtime.domain.errors import SiteError
from edge_runtime.store.connection import Connection

PRIMARY = "primary"  # its ID


class Address(msgspec.Struct, frozen=True):
    """What every terminal of a site is told."""

    host: str
    port: int
    authority: str  # the certificate that signs the broker's and the terminals'
    primary_name: str
    verifying_key: bytes  # the primary's public keys
    exchange_key: bytes


class Membership(msgspec.Struct, frozen=True):
    address: Address
    id: str
    name: str
    certificate: str  # with its private key, for the broker
    secret: bytes  # from which this terminal's other keys are derived

    @property
    def is_primary(self) -> bool:
        return self.id == PRIMARY


class Terminal(msgspec.Struct, frozen=True):
    """A follower, as the primary knows it."""

    id: str
    name: str
    exchange_key: bytes | None = None  # None until it has joined
    is_expelled: bool = False


class Condition(msgspec.Struct, frozen=True):
    """What a terminal last said of itself."""

    version: int = 0  # of the primary's list
    missing: int = 0  # people on that list whom it has yet to fetch
    problems: tuple[str, ...] = ()


class Progress(msgspec.Struct, frozen=True):
    condition: Condition = Condition()
    in_touch: float = 0  # when it was last known to be up to date, in seconds since 1970
    is_restored: bool = False  # from a backup, and not yet told what it has missed


@dataclass(frozen=True)
class Site:
    database: Connection

    def membership(self) -> Membership | None:
        content = self.get("membership")
        return msgspec.msgpack.decode(content, type=Membership) if content else None

    def progress(self) -> Progress:
        content = self.get("progress")
        return msgspec.msgpack.decode(content, type=Progress) if content else Progress()

    def update_progress(self, **changes: object) -> None:
        with self.database.transaction():
            self.put("progress", msgspec.structs.replace(self.progress(), **changes))

    def get(self, name: str) -> bytes | None:
        rows = self.database.execute("SELECT content FROM site WHERE name = ?", name)
        return rows[0][0] if rows else None

    def put(self, name: str, value: msgspec.Struct | bytes) -> None:
        content = value if isinstance(value, bytes) else msgspec.msgpack.encode(value)
        self.database.execute("REPLACE INTO site VALUES (?, ?)", name, content)

    def clear(self) -> None:
        for table in ("site", "terminals", "shared", "errands"):
            self.database.execute(f"DELETE FROM {table}")

    def is_follower(self) -> bool:
        membership = self.membership()
        return bool(membership and not membership.is_primary)

    def check_in_charge(self) -> None:
        """People and rules change only at the primary, or the doors would come to differ."""
        if (membership := self.membership()) and not membership.is_primary:
            primary = membership.address.primary_name
            raise SiteError(f"This door follows the terminal {primary}. Make the change there.")

    def terminals(self) -> list[Terminal]:
        rows = self.database.execute(
            "SELECT id, name, exchange_key, is_expelled FROM terminals ORDER BY name, id"
        )
        return [Terminal(who, name, key, bool(is_expelled)) for who, name, key, is_expelled in rows]

    def save_terminal(self, terminal: Terminal) -> None:
        """Neither its key, once known, nor its expulsion can be taken back."""
        self.database.execute(
            """INSERT INTO terminals (id, name, exchange_key, is_expelled) VALUES (?, ?, ?, ?)
               ON CONFLICT (id) DO UPDATE SET is_expelled = max(is_expelled, excluded.is_expelled),
                   exchange_key = coalesce(exchange_key, excluded.exchange_key)""",
            *msgspec.structs.astuple(terminal),
        )

    def door_names(self) -> list[str]:
        membership = self.membership()
        followers = [one.name for one in self.terminals() if not one.is_expelled]
        return [membership.name, *followers] if membership else []

    def heard(self, terminal_id: str, time: float, condition: Condition, event: str | None) -> None:
        self.database.execute(
            """UPDATE terminals SET heard = ?, condition = ?, last_event = coalesce(?, last_event)
               WHERE id = ?""",
            *(time, msgspec.msgpack.encode(condition), event, terminal_id),
        )

    def news_of(self, terminal_id: str) -> tuple[float | None, Condition, str | None]:
        """When it was last heard, what it said, and the last of its events that is stored."""
        [(time, condition, event)] = self.database.execute(
            "SELECT heard, condition, last_event FROM terminals WHERE id = ?", terminal_id
        )
        return time, msgspec.msgpack.decode(condition or b"\x80", type=Condition), event
