"""Certificates for our servers, and keys for homes."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric import ec

from stratfed.scenario import InputError

VALID_FOR = timedelta(days=3650)
"""Ten years, since renewing means giving every home a new ca.crt."""

BACKDATED_BY = timedelta(days=1)
"""So that a host whose clock is behind accepts a new certificate."""

PRIVATE_FILE_MODE = 0o600
"""Only the owner may read or write it."""

AUTHORITY_NAME = x509.Name.from_rfc4514_string("CN=stratfed authority")
CENTRE_NAME = x509.Name.from_rfc4514_string("CN=stratfed centre")
AUTHORITY_USAGE = x509.KeyUsage(
    digital_signature=True,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=True,
    crl_sign=True,
    encipher_only=False,
    decipher_only=False,
)


def open_privately(name: str, flags: int) -> int:
    """An `opener` for `open`. Nobody but its owner can read a new file, even for a moment."""
    return os.open(name, flags, PRIVATE_FILE_MODE)


def write_private(path: Path, content: bytes) -> None:
    """Write a new file that only its owner can read."""
    with open(path, "xb", opener=open_privately) as file:
        file.write(content)


def write_home_key(path: Path) -> str:
    """Write a new private key, and return its public half."""
    key = _new_key()
    write_private(path, _pem(key, formats.PrivateFormat.OpenSSH))
    return _openssh(key.public_key())


def parse_public_key(text: bytes) -> ec.EllipticCurvePublicKey | None:
    """The key in OpenSSH text, or None unless it is of the kind that homes have."""
    try:
        key = formats.load_ssh_public_key(text)
    except (ValueError, UnsupportedAlgorithm):
        return None
    return key if isinstance(key, ec.EllipticCurvePublicKey) else None


def read_public_key(path: Path) -> str:
    """The key in a home.pub, in the form that the roster stores."""
    with suppress(OSError):
        key = parse_public_key(path.read_bytes())
        if key:
            return _openssh(key)
    raise InputError(f"{path} is not a home's public key. Give the home.pub of `deploy join`.")


def write_certificates(folder: Path, host: str) -> None:
    """Write a new authority's ca.crt, and the server.crt and server.key of a centre at `host`.

    The authority's own key is never stored, so it can vouch for nothing else.
    """
    authority_key = _new_key()
    authority = _certificate(AUTHORITY_NAME, authority_key, AUTHORITY_USAGE, signer=authority_key)
    (folder / "ca.crt").write_bytes(authority)

    server_key = _new_key()
    # Homes reach the centre at `host`, and its own programs reach it on loopback.
    hosts = x509.SubjectAlternativeName([_name(host), _name("127.0.0.1")])
    server = _certificate(CENTRE_NAME, server_key, hosts, signer=authority_key)
    (folder / "server.crt").write_bytes(server)
    write_private(folder / "server.key", _pem(server_key, formats.PrivateFormat.PKCS8))


def _new_key() -> ec.EllipticCurvePrivateKey:
    """Flower authenticates nodes by elliptic-curve keys, such as this curve's."""
    return ec.generate_private_key(ec.SECP384R1())


def _certificate(
    subject: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    purpose: x509.ExtensionType,
    signer: ec.EllipticCurvePrivateKey,
) -> bytes:
    """A PEM certificate in which the authority, `signer`, vouches that `key` is `subject`'s."""
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=AUTHORITY_NAME,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - BACKDATED_BY,
        not_valid_after=now + VALID_FOR,
    )
    is_authority = key is signer
    constraints = x509.BasicConstraints(ca=is_authority, path_length=None)
    builder = builder.add_extension(constraints, critical=True)
    for extension in (
        purpose,
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
    ):
        builder = builder.add_extension(extension, critical=False)
    certificate = builder.sign(signer, hashes.SHA384())
    return certificate.public_bytes(formats.Encoding.PEM)


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _pem(key: ec.EllipticCurvePrivateKey, layout: formats.PrivateFormat) -> bytes:
    return key.private_bytes(formats.Encoding.PEM, layout, formats.NoEncryption())


def _openssh(key: ec.EllipticCurvePublicKey) -> str:
    return key.public_bytes(formats.Encoding.OpenSSH, formats.PublicFormat.OpenSSH).decode()
