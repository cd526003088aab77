"""The Flower Strategy: checks replies, aggregates, and sends each home its schedule."""

from strategy.charging import ChargingStrategy
from strategy.learning import LearningStrategy

__all__ = ["ChargingStrategy", "LearningStrategy"]
