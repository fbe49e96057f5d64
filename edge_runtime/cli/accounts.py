"""edgeid admins, and edgeid tokens."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from edge_runtime.cli import options
from edge_runtime.cli.output import say, say_json, say_table
from edge_runtime.cli.stores import database_in
from edge_runtime.operations import accounts as operations
from edge_runtime.operations.accounts import ADMIN, TOKEN, TOKEN_SCOPES
from edge_runtime.store.accounts import Accounts, Scope

name = click.argument("name")


def _group(kind: str, summary: str) -> click.Group:
    """With the two commands that both kinds of account have."""
    group = click.Group(f"{kind}s", help=summary)

    @group.command("list", help=f"List the {kind}s.")
    @options.home
    @options.as_json
    def list_(home: Path | None, as_json: bool) -> None:
        with database_in(home) as database:
            accounts = Accounts(database).all(kind)
        if as_json:
            for one in accounts:
                say_json({"name": one.name, "scopes": sorted(one.scopes), "created": one.created})
        else:
            rows = [(one.name, one.created[:10], ", ".join(sorted(one.scopes))) for one in accounts]
            say_table([("Name", "Made", "Scopes"), *rows])

    @group.command(help="Remove one. It stops working at once.")
    @name
    @options.yes
    @options.home
    def remove(name: str, yes: bool, home: Path | None) -> None:
        with database_in(home) as database:
            operations.remove(Accounts(database), kind, name)
        say(f"Removed {name}.")

    return group


admins = _group(ADMIN, "Who can log in to the console. EDGEID_PASSWORD stands in for the prompt.")
tokens = _group(TOKEN, "Tokens for programs that use the HTTP API.")


@admins.command("add")
@name
@options.home
def add_admin(name: str, home: Path | None) -> None:
    """Add an admin."""
    password = _password()
    with database_in(home, create=True) as database:
        operations.add_admin(Accounts(database), name, password)
    say(f"{name} can now log in.")


@admins.command()
@name
@options.home
def password(name: str, home: Path | None) -> None:
    """Give an admin a new password, and log them out."""
    with database_in(home) as database:
        operations.change_password(Accounts(database), name, _password())
    say("Changed.")


@tokens.command("add")
@name
@click.option(
    "--scope", "scopes", multiple=True, required=True, type=click.Choice([*map(str, TOKEN_SCOPES)])
)
@options.home
def add_token(name: str, scopes: Sequence[str], home: Path | None) -> None:
    """Make a token, and print it. It cannot be shown again."""
    with database_in(home, create=True) as database:
        say(operations.add_token(Accounts(database), name, map(Scope, scopes)))


def _password() -> str:
    return os.environ.get("EDGEID_PASSWORD") or str(
        click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    )
