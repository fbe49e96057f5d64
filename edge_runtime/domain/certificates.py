"""X.509 certificates. Their dates are fixed, since a device's clock may be wrong."""

from collections.abc import Sequence
from datetime import UTC, datetime
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
SIGNS_CERTIFICATES = x509.KeyUsage(True, False, False, False, False, True, False, False, False)


def issue(
    name: str, hosts: Sequence[str] = (), issuer: str | None = None, *, is_authority: bool = False
) -> str:
    """A new private key and its certificate, as PEM. With no `issuer`, it signs itself."""
    key = signer = ec.generate_private_key(ec.SECP256R1())
    subject = by = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    if issuer:
        loaded = serialization.load_pem_private_key(issuer.encode(), None)
        assert isinstance(loaded, ec.EllipticCurvePrivateKey)
        signer, by = loaded, x509.load_pem_x509_certificate(issuer.encode()).subject
    builder = (
        x509.CertificateBuilder(by, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(datetime(2025, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(2099, 1, 1, tzinfo=UTC))
        .add_extension(x509.BasicConstraints(is_authority, None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
        )
    )
    if is_authority:
        builder = builder.add_extension(SIGNS_CERTIFICATES, critical=True)
    if hosts:
        builder = builder.add_extension(x509.SubjectAlternativeName(map(_host, hosts)), False)
    private = key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return (private + builder.sign(signer, hashes.SHA256()).public_bytes(PEM)).decode()


def public_part(pem: str) -> str:
    return x509.load_pem_x509_certificate(pem.encode()).public_bytes(PEM).decode()


def fingerprint(pem: bytes) -> str:
    """As browsers show it, for people to check before they accept it."""
    return x509.load_pem_x509_certificate(pem).fingerprint(hashes.SHA256()).hex(" ").upper()


def _host(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)
