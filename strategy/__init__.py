"""The centre's side of a run, as Flower strategies.

`ModelStrategy` turns the homes' reports into a shared model. `ChargingStrategy` turns their claims
into schedules, and collects their bills. `LiveLearning` may run between the two. With
`[cars]`, `RollingStrategy` takes the place of `ChargingStrategy`.
"""

from strategy.charging import ChargingStrategy
from strategy.learning import LiveLearning
from strategy.model import ModelStrategy
from strategy.rolling import RollingStrategy

__all__ = ["ChargingStrategy", "LiveLearning", "ModelStrategy", "RollingStrategy"]
