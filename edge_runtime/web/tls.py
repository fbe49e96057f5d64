"""The console's certificate: the one that the settings give, or one of its own making."""

from pathlib import Path
from socket import gethostname

from edge_runtime.domain import certificates
from edge_runtime.domain.disk import write_private
from edge_runtime.domain.settings import ConsoleSettings

OWN_FILE = "console.pem"  # the key and the certificate


def certificate_and_key(home: Path, settings: ConsoleSettings) -> tuple[str | None, str | None]:
    if settings.certificate or not settings.has_tls:
        return settings.certificate, settings.key
    if not (home / OWN_FILE).exists():
        own = certificates.issue("edgeid console", [*own_names(), *settings.names])
        write_private(home / OWN_FILE, own.encode())
    return str(home / OWN_FILE), None


def fingerprint(certificate: str) -> str:
    return certificates.fingerprint(Path(certificate).read_bytes())


def own_names() -> list[str]:
    name = gethostname().lower()
    return ["localhost", name, f"{name}.local"]
