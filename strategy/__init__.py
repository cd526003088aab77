"""The Flower Strategy: checks replies, aggregates, and sends each home its schedule."""

from strategy.charging import ChargingStrategy

__all__ = ["ChargingStrategy"]
