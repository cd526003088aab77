"""Certificates for the centre, and keys for homes."""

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

VALID = timedelta(days=3650)


def write_private(path: Path, content: bytes) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)


def write_home_key(path: Path) -> str:
    """Returns the public half."""
    key = ec.generate_private_key(ec.SECP384R1())
    write_private(path, _pem(key, formats.PrivateFormat.OpenSSH))
    return _openssh(key.public_key())


def read_public_key(path: Path) -> str:
    with suppress(OSError, ValueError, UnsupportedAlgorithm):
        key = formats.load_ssh_public_key(path.read_bytes())
        if isinstance(key, ec.EllipticCurvePublicKey):
            return _openssh(key)
    raise InputError(f"{path} is not a home's public key. Give the home.pub of `deploy join`.")


def write_certificates(folder: Path, host: str) -> None:
    """The authority's own key is never stored, so it can vouch for nothing else."""
    authority, server = (ec.generate_private_key(ec.SECP384R1()) for _ in range(2))
    names = x509.SubjectAlternativeName([_name(host), _name("127.0.0.1")])
    signs = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
    issuer, now = "CN=stratfed authority", datetime.now(UTC)
    for file, subject, key, extension in (
        ("ca.crt", issuer, authority, signs),
        ("server.crt", "CN=stratfed centre", server, names),
    ):
        builder = x509.CertificateBuilder(
            x509.Name.from_rfc4514_string(issuer),
            x509.Name.from_rfc4514_string(subject),
            key.public_key(),
            x509.random_serial_number(),
            now - timedelta(days=1),
            now + VALID,
        )
        builder = builder.add_extension(x509.BasicConstraints(key is authority, None), True)
        for part in (
            extension,
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key()),
        ):
            builder = builder.add_extension(part, critical=False)
        certificate = builder.sign(authority, hashes.SHA384())
        (folder / file).write_bytes(certificate.public_bytes(formats.Encoding.PEM))
    write_private(folder / "server.key", _pem(server, formats.PrivateFormat.PKCS8))


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _pem(key: ec.EllipticCurvePrivateKey, layout: formats.PrivateFormat) -> bytes:
    return key.private_bytes(formats.Encoding.PEM, layout, formats.NoEncryption())


def _openssh(key: ec.EllipticCurvePublicKey) -> str:
    return key.public_bytes(formats.Encoding.OpenSSH, formats.PublicFormat.OpenSSH).decode()
