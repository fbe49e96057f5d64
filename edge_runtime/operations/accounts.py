"""Make, check and revoke admins' passwords and programs' tokens."""

import hashlib
import secrets
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from edge_runtime.domain.errors import AccountError, PersonError
from edge_runtime.domain.events import Kind
from edge_runtime.store.accounts import Account, Accounts, Scope
from edge_runtime.store.events import log

ADMIN, TOKEN = "admin", "token"
SHORTEST_PASSWORD = 10
TOKEN_SCOPES = [scope for scope in Scope if scope is not Scope.ADMIN]

# Argon2id as OWASP asks for it at the least. The library's own 64 MB is too much beside a door.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def check_password(password: str) -> None:
    if len(password) < SHORTEST_PASSWORD:
        raise AccountError(f"A password needs at least {SHORTEST_PASSWORD} characters.")


def add_admin(accounts: Accounts, name: str, password: str) -> None:
    _add(accounts, Account(name, ADMIN, _hashed(password), frozenset(Scope)))


def change_password(accounts: Accounts, name: str, password: str) -> None:
    """It ends that admin's sessions."""
    with accounts.database.transaction():
        admin = _existing(accounts, ADMIN, name)
        accounts.save(Account(admin.name, ADMIN, _hashed(password), admin.scopes))
        log(accounts.database, Kind.ACCOUNT_CHANGED, f"admin {admin.name} has a new password")


def add_token(accounts: Accounts, name: str, scopes: Iterable[Scope]) -> str:
    """The token itself is not kept."""
    token, wanted = f"edgeid_{secrets.token_urlsafe(32)}", frozenset(scopes)
    if not wanted or not wanted.issubset(TOKEN_SCOPES):
        raise AccountError(f"A token needs some of these scopes: {', '.join(TOKEN_SCOPES)}.")
    _add(accounts, Account(name, TOKEN, _digest(token), wanted))
    return token


def remove(accounts: Accounts, kind: str, name: str) -> None:
    with accounts.database.transaction():
        account = _existing(accounts, kind, name)
        accounts.remove(account)
        log(accounts.database, Kind.ACCOUNT_CHANGED, f"{kind} {account.name} removed")


def admin_with(accounts: Accounts, name: str, password: str) -> Account | None:
    """It takes as long for an unknown name."""
    admin = None
    with suppress(PersonError):
        admin = accounts.named(ADMIN, name)
    try:
        _HASHER.verify(admin.secret if admin else _nobodys(), _normal(password))
    except VerificationError:
        return None
    return admin


def holder_of(accounts: Accounts, token: str) -> Account | None:
    return accounts.with_secret(TOKEN, _digest(token))


def _add(accounts: Accounts, account: Account) -> None:
    with accounts.database.transaction():
        if accounts.named(account.kind, account.name):
            raise AccountError(f"The name {account.name} is taken.")
        accounts.save(account)
        scopes = f", for {', '.join(sorted(account.scopes))}" if account.kind == TOKEN else ""
        log(accounts.database, Kind.ACCOUNT_CHANGED, f"{account.kind} {account.name} added{scopes}")


def _existing(accounts: Accounts, kind: str, name: str) -> Account:
    if not (account := accounts.named(kind, name)):
        raise AccountError(f"There is no {kind} called {name}.")
    return account


def _hashed(password: str) -> str:
    check_password(password)
    return _HASHER.hash(_normal(password))


@cache
def _nobodys() -> str:
    return _HASHER.hash(secrets.token_bytes())


def _normal(password: str) -> bytes:
    return unicodedata.normalize("NFC", password).encode(errors="replace")


def _digest(token: str) -> str:
    """A token is random and long, so it needs no slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()
