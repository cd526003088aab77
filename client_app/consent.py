"""A home answers only what its own scenario agrees to."""

from stratfed.arrays import Floats
from stratfed.home.home import Home
from stratfed.protocol.messages import Arrays
from stratfed.scenario import InputError


def agreed_models(home: Home, request: Arrays, refits: int | None = None) -> Floats:
    """The shared models of a request. Each one that a home answers to tells the centre more."""
    models = request["models"]
    own = home.scenario
    one_model = home.rows, own.data.slots
    shape = one_model if refits is None else (refits, *one_model)
    refuse_unless(models.shape[1:] == shape, "model.clusters")
    is_learning = own.federation.learning_rounds > 0
    refuse_unless(is_learning or len(models) <= own.noise.draws, "noise.draws")
    return models


def refuse_unless(agreed: bool, key: str) -> None:
    """Fail the request, naming the home's key that forbids it."""
    if not agreed:
        raise InputError(f"Its own {key} does not allow this request.")
