"""Those who may use the console and the API: admins with passwords, and programs with tokens."""

from dataclasses import dataclass
from enum import StrEnum

from edge_runtime.domain.people import name_key, tidy_name
from edge_runtime.store.database import Database


class Scope(StrEnum):
    STATUS = "status"
    EVENTS = "events"
    READ_PEOPLE = "people:read"
    WRITE_PEOPLE = "people:write"
    IDENTIFY = "identify"
    DOOR = "door"
    ADMIN = "admin"  # the pages, the camera, models, backups and tokens. No token has it.


@dataclass(frozen=True)
class Account:
    name: str
    kind: str  # "admin" or "token"
    secret: str  # hashed
    scopes: frozenset[Scope]
    created: str = ""

    @property
    def author(self) -> str:
        return f"{self.name} ({'console' if self.kind == 'admin' else 'token'})"


@dataclass(frozen=True)
class Accounts:
    database: Database

    def all(self, kind: str) -> list[Account]:
        return self._select("kind = ?", kind)

    def named(self, kind: str, name: str) -> Account | None:
        return next(iter(self._select("kind = ? AND name_key = ?", kind, name_key(name))), None)

    def with_secret(self, kind: str, secret: str) -> Account | None:
        return next(iter(self._select("kind = ? AND secret = ?", kind, secret)), None)

    def save(self, account: Account) -> None:
        self.database.execute(
            """INSERT INTO accounts (name, name_key, kind, secret, scopes) VALUES (?, ?, ?, ?, ?)
               ON CONFLICT (kind, name_key) DO UPDATE SET secret = excluded.secret""",
            *(tidy_name(account.name), name_key(account.name), account.kind, account.secret),
            " ".join(sorted(account.scopes)),
        )

    def remove(self, account: Account) -> None:
        self.database.execute("DELETE FROM accounts WHERE secret = ?", account.secret)

    def _select(self, condition: str, *parameters: object) -> list[Account]:
        rows = self.database.execute(
            f"""SELECT name, kind, secret, scopes, created FROM accounts
                WHERE {condition} ORDER BY name_key""",
            *parameters,
        )
        return [
            Account(name, kind, secret, frozenset(map(Scope, scopes.split())), created)
            for name, kind, secret, scopes, created in rows
        ]
