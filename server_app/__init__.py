"""The Flower ServerApp: waits for the roster, runs the strategy, writes the result."""

from server_app.main import app

__all__ = ["app"]
