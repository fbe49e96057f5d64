"""Make a site, and invite, join and expel its terminals."""

import os
import re
import time
from contextlib import closing
from pathlib import Path
from ssl import SSLError

import msgspec

from edge_runtime.domain import certificates
from edge_runtime.domain.disk import make_private_folder, write_private
from edge_runtime.domain.errors import SiteError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.home import site_marker
from edge_runtime.domain.people import name_key, tidy_name
from edge_runtime.operations.people import finish_forgetting, strike_off
from edge_runtime.store.database import Database
from edge_runtime.store.events import log
from edge_runtime.store.mirror import Mirror
from edge_runtime.store.people import People
from edge_runtime.store.site import (
    PRIMARY,
    Address,
    Membership,
    Site,
    Terminal,
)
from edge_runtime.sync import envelopes
from edge_runtime.sync.link import CONNECTED, Link
from edge_runtime.sync.messages import FROM, TO, Hello, Reply
from edge_runtime.sync.roll import member_of

BROKER = re.compile(r"(?:\[([0-9a-fA-F:]+)\]|([A-Za-z0-9][A-Za-z0-9.-]*))(?::(\d{1,5}))?")
TLS_PORT = 8883
LARGEST_INVITATION = 100_000  # bytes
JOIN_PATIENCE = 15  # seconds
MOST_TERMINALS = 1000


class Invitation(msgspec.Struct, frozen=True, tag="edgeid invitation 1"):
    address: Address
    id: str
    name: str
    certificate: str
    key: bytes


def create(database: Database, name: str, broker: str, folder: Path) -> None:
    """This terminal becomes the primary. The broker's certificates are written to `folder`."""
    parts = BROKER.fullmatch(broker.strip())
    if not parts or not 0 < (port := int(parts[3] or TLS_PORT)) < 1 << 16:
        raise SiteError(f"{broker!r} is no broker's address. Give HOST or HOST:PORT.")
    host, secret = parts[1] or parts[2], os.urandom(32)
    authority = certificates.issue("edgeid site", is_authority=True)
    address = Address(
        *(host, port, certificates.public_part(authority), tidy_name(name)),
        envelopes.signing_key(secret).public_key().public_bytes_raw(),
        envelopes.exchange_key(secret).public_key().public_bytes_raw(),
    )
    own = certificates.issue(PRIMARY, issuer=authority)
    with database.transaction():
        _enter(database, Membership(address, PRIMARY, tidy_name(name), own, secret))
        Site(database).put("authority", authority.encode())
        make_private_folder(folder)
        write_private(folder / "site-ca.pem", address.authority.encode())
        write_private(
            folder / "broker.pem", certificates.issue("broker", [host], authority).encode()
        )


def invite(database: Database, name: str) -> bytes:
    site, name = Site(database), tidy_name(name)
    with database.transaction():
        me = _as_primary(site)
        if name_key(name) in map(name_key, site.door_names()):
            raise SiteError(f"There is a terminal called {name}. To replace it, expel it first.")
        if len(site.door_names()) >= MOST_TERMINALS:
            raise SiteError(f"A site has at most {MOST_TERMINALS:,} terminals.")
        site.save_terminal(terminal := Terminal(os.urandom(8).hex(), name))
        log(database, Kind.SITE_CHANGED, f"{name} was invited")
    certificate = certificates.issue(terminal.id, issuer=(site.get("authority") or b"").decode())
    key = invitation_key(me, terminal.id)
    return msgspec.json.encode(Invitation(me.address, terminal.id, name, certificate, key))


def invitation_key(primary: Membership, terminal_id: str) -> bytes:
    return envelopes.derived(primary.secret, f"invitation {terminal_id}")


def join(database: Database, file: Path) -> Membership:
    """Nothing is changed until the primary has accepted. It accepts each invitation once."""
    try:
        with file.open("rb") as opened:
            text = opened.read(LARGEST_INVITATION).decode("utf-8-sig")
        invitation = msgspec.json.decode(text, type=Invitation)
        me = Membership(*msgspec.structs.astuple(invitation)[:-1], os.urandom(32))  # type: ignore[call-arg]
        _check_free(database, is_joining=True)
        with closing(Link(me)) as link:
            reply = _introduce(me, invitation.key, link)
    except (msgspec.DecodeError, ValueError, SSLError) as error:
        raise SiteError(
            f"{file} is no invitation from `edgeid site invite`, or is damaged."
        ) from error
    with database.transaction():
        _check_free(database, is_joining=True)
        _enter(database, me)
        Site(database).put("keys", b"".join(reply.keys))
    return me


def expel(database: Database, name: str) -> None:
    """All that is published from now on is under a key that it never gets."""
    site = Site(database)
    with database.transaction():
        _as_primary(site)
        for terminal in site.terminals():
            if name_key(terminal.name) == name_key(name) and not terminal.is_expelled:
                site.save_terminal(msgspec.structs.replace(terminal, is_expelled=True))
                return log(database, Kind.SITE_CHANGED, f"{terminal.name} was expelled")
    raise SiteError(f"No follower is called {name!r}. See: edgeid site list")


def resume(database: Database) -> None:
    with database.transaction():
        member_of(Site(database))
        Site(database).update_progress(is_restored=False)
        log(database, Kind.SITE_CHANGED, "the restored store was trusted as it is")


def quit_site(database: Database, *, erasing: bool) -> None:
    """One that is expelled is `erasing`: no removal would reach it any more."""
    with database.erasure():
        member_of(Site(database))
        Site(database).clear()
        if erasing:
            strike_off(People(database), Mirror(database).present())
        log(database, Kind.SITE_CHANGED, "expelled from the site" if erasing else "left the site")
    site_marker(database.path.parent).unlink(missing_ok=True)
    finish_forgetting(database)


def _as_primary(site: Site) -> Membership:
    site.check_in_charge()
    return member_of(site)


def _check_free(database: Database, *, is_joining: bool) -> None:
    mirror = Mirror(database)
    if Site(database).membership():
        raise SiteError("This terminal is in a site already. See: edgeid site leave")
    if is_joining and (count := len(mirror.present())):
        raise SiteError(
            f"{count:,} people are enrolled here, and joining would replace them with the site's. "
            "Enrol them at the primary, and remove them here."
        )


def _enter(database: Database, me: Membership) -> None:
    _check_free(database, is_joining=False)
    Site(database).put("membership", me)
    Site(database).update_progress(in_touch=time.time())
    log(database, Kind.SITE_CHANGED, "made a site" if me.is_primary else "joined a site")
    write_private(site_marker(database.path.parent), b"")


def _introduce(me: Membership, key: bytes, link: Link) -> Reply:
    hello = Hello(envelopes.exchange_key(me.secret).public_key().public_bytes_raw())
    topic, deadline = f"{FROM}{me.id}/hello", time.monotonic() + JOIN_PATIENCE
    link_key = envelopes.link_key(me.secret, me.address.exchange_key)
    while time.monotonic() < deadline:
        for heard, payload in link.messages(1):
            if heard == CONNECTED:
                link.subscribe(TO + me.id)
                continue
            try:
                return envelopes.unseal(link_key, heard, payload, Reply)
            except envelopes.RejectedError as error:
                raise SiteError("This invitation has been used. Make another.") from error
        link.publish(topic, envelopes.seal(key, topic, hello))
    if link.is_connected:
        raise SiteError("The primary did not accept. Is it running, and the invitation still open?")
    raise SiteError(
        f"The broker at {me.address.host}:{me.address.port} cannot be reached or trusted."
    )
