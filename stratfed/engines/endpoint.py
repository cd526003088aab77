"""Where one of our Flower servers listens on loopback, and how each side knows the other.

Any local user can connect to a loopback port, or listen on it before our server does. So a caller
shows a secret, and the server shows a certificate.
"""

import secrets
from dataclasses import dataclass
from pathlib import Path

from stratfed.engines.keys import write_certificates, write_private
from stratfed.engines.processes import SECRET_BYTES

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Endpoint:
    """A SuperLink's or a SuperNode's port, with the files that guard it."""

    port: int
    certificates: Path
    """The folder of ca.crt, server.crt and server.key."""
    secret_file: Path
    """Only its path may go on a command line, which every local user can read."""

    @staticmethod
    def create(scratch: Path, port: int, certificates: Path | None = None) -> "Endpoint":
        """With a new secret in `scratch`, and new certificates there unless some are given."""
        folder = scratch / "endpoint"
        folder.mkdir()
        if certificates is None:
            write_certificates(folder, LOOPBACK)
        write_private(folder / "secret", secrets.token_hex(SECRET_BYTES).encode())
        return Endpoint(port, certificates or folder, folder / "secret")

    @staticmethod
    def from_arguments(arguments: list[str]) -> "Endpoint":
        """The endpoint that `as_arguments` wrote."""
        port, certificates, secret_file = arguments
        return Endpoint(int(port), Path(certificates), Path(secret_file))

    def as_arguments(self) -> list[str]:
        """For the command line of one of our own programs."""
        return [str(self.port), str(self.certificates), str(self.secret_file)]

    @property
    def ca_certificate(self) -> Path:
        """That of the authority which callers trust."""
        return self.certificates / "ca.crt"

    @property
    def secret(self) -> str:
        """What callers show."""
        return self.secret_file.read_text()

    def server_options(self) -> list[str]:
        """For Flower's SuperLink or SuperNode. It then gives tasks only to our own SuperExec."""
        return [
            f"--host={LOOPBACK}",
            f"--port={self.port}",
            f"--ssl-ca-certfile={self.ca_certificate}",
            f"--ssl-certfile={self.certificates / 'server.crt'}",
            f"--ssl-keyfile={self.certificates / 'server.key'}",
            "--isolation=process",  # in the other mode, Flower ignores the secret
            f"--superexec-auth-secret-file={self.secret_file}",
        ]
