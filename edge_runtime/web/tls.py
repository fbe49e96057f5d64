"""The console's certificate: the one that the settings give, or one of its own making."""

from datetime import UTC, datetime
from pathlib import Path
from socket import gethostname

from edge_runtime.domain.disk import write_private
from edge_runtime.domain.settings import ConsoleSettings

OWN_FILE = "console.pem"  # the key and the certificate


def certificate_and_key(home: Path, settings: ConsoleSettings) -> tuple[str | None, str | None]:
    if settings.certificate or not settings.has_tls:
        return settings.certificate, settings.key
    if not (home / OWN_FILE).exists():
        write_private(home / OWN_FILE, _self_signed([*own_names(), *settings.names]))
    return str(home / OWN_FILE), None


def fingerprint(certificate: str) -> str:
    """As browsers show it, for people to check before they accept it."""
    from cryptography import x509
    from cryptography.hazmat.primitives.hashes import SHA256

    loaded = x509.load_pem_x509_certificate(Path(certificate).read_bytes())
    return loaded.fingerprint(SHA256()).hex(" ").upper()


def own_names() -> list[str]:
    name = gethostname().lower()
    return ["localhost", name, f"{name}.local"]


def _self_signed(names: list[str]) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "edgeid console")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        # Fixed dates, since this device's clock may be wrong. People trust it by its fingerprint.
        .not_valid_before(datetime(2025, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(2099, 1, 1, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    return private + certificate.public_bytes(pem)
