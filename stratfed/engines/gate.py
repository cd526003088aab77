"""Flower's SuperLink, behind a gate that asks callers for a secret.

Flower's own lets whoever reaches its port run code through the Control API.
Usage: gate PORT CERTIFICATES SECRET_FILE [SUPERLINK_OPTION ...]
"""

import secrets
import sys
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

from flwr.superlink import main as superlink_app
from flwr.superlink.cli import flower_superlink

from stratfed.engines.endpoint import Endpoint

GUARDED_BY_FLOWER = "/v1/fleet/", "/v1/runtime/"
"""The first asks for a registered node's key; the second for the secret or a task's token."""

Scope = dict[str, Any]
Call = Callable[..., Awaitable[Any]]


class Gate:
    """An ASGI app. It passes on a request that has the secret, or that Flower itself checks."""

    def __init__(self, app: Call, secret: str) -> None:
        self.app = app
        self.authorization = f"Bearer {secret}".encode()

    async def __call__(self, scope: Scope, receive: Call, send: Call) -> None:
        """Pass the request on, or refuse it."""
        if self._admits(scope):
            await self.app(scope, receive, send)
            return
        await send({"type": "http.response.start", "status": HTTPStatus.UNAUTHORIZED})
        await send({"type": "http.response.body"})

    def _admits(self, scope: Scope) -> bool:
        if scope["type"] == "lifespan":  # no request: the server is starting
            return True
        if scope["path"].startswith(GUARDED_BY_FLOWER):
            return True
        shown = dict(scope["headers"]).get(b"authorization", b"")
        return secrets.compare_digest(shown, self.authorization)


def main(endpoint: Endpoint, options: list[str]) -> None:
    """Run the SuperLink. Only nodes that were registered through the gate can join it."""
    create_app = superlink_app.create_app

    def create_gated_app(*configuration: Any) -> Gate:
        return Gate(create_app(*configuration), endpoint.secret)

    patch.object(superlink_app, "create_app", create_gated_app).start()
    sys.argv[1:] = [*endpoint.server_options(), "--enable-supernode-auth", *options]
    flower_superlink()


if __name__ == "__main__":
    main(Endpoint.from_arguments(sys.argv[1:4]), options=sys.argv[4:])
