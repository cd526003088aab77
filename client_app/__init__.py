"""The Flower ClientApp: a home answers from its own shard."""

from client_app.handlers import app

__all__ = ["app"]
