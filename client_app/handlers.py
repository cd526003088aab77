"""The requests a home answers: report, label, bill, and its turn at learning."""

import numpy as np
from flwr.app import ConfigRecord, Context, Message
from flwr.clientapp import ClientApp

from client_app.messages import keep_errors_at_home, packed, reply_to, unpacked
from client_app.shard import home_of
from stratfed.home.home import Home
from stratfed.home.learning import next_trials
from stratfed.home.search import Reply, tolerance_of
from stratfed.scenario import InputError

app = ClientApp(mods=[keep_errors_at_home])


@app.train()
def report(message: Message, context: Context) -> Message:
    home, asked = home_of(context), unpacked(message.content)
    if "models" in asked:
        _agreed(home.scenario.model.rounds > 1, "model.rounds")
        rows, shares = home.refined(_checked_models(home, asked["models"]))
    else:
        rows, shares = home.representatives, np.ones((1, len(home.representatives)))
    held_out, days = home.scenario.data.held_out, len(home.training_kw)
    reply = reply_to(
        message, reports=home.report(rows), shares=shares, days=days, held_out=held_out
    )
    place = context.node_config.get("partition-id", 0)
    reply.content["home"] = ConfigRecord({"id": home.id, "place": place})
    return reply


@app.query()
def label(message: Message, context: Context) -> Message:
    home = home_of(context)
    terms = vars(home.terms)
    if not home.scenario.centre.alpha:  # the centre has no use for this home's prices
        terms = terms | {"weights": np.zeros_like(home.terms.weights[:1]), "norm": 1, "delta": 0}
    labels = home.label(_checked_models(home, unpacked(message.content)["models"]))
    return reply_to(message, dates=home.meter.dates.astype(np.int64), labels=labels, **terms)


@app.evaluate()
def bill(message: Message, context: Context) -> Message:
    asked = unpacked(message.content)
    costs = home_of(context).daily_cost(asked["dates"].astype("M8[D]"), asked["charging_kw"])
    return reply_to(message, cost=costs.mean())


@app.train("learn")
def learn(message: Message, context: Context) -> Message:
    """Bill the last trials, if any, and answer with the next ones or with the new report."""
    home, asked = home_of(context), unpacked(message.content)
    _agreed(home.scenario.federation.learning_rounds > 0, "federation.learning_rounds")
    if home.scenario.clients.honest:
        return reply_to(message, reports=home.report()[None], done=1, moved=0)
    dates, bills = asked["dates"].astype("M8[D]"), np.empty(0)
    if "charging_kw" in asked:
        if "turn" not in context.state:
            raise InputError("It was restarted during its turn.")
        billed = home.daily_cost(dates, asked["charging_kw"]).mean(axis=(1, 2))
        bills = np.append(unpacked(context.state, "turn")["bills"], billed)
    context.state["turn"] = packed(bills=bills)
    weight, least = float(asked["weight"]), home.least_bill(dates)
    tolerance = float(tolerance_of(home.scenario, asked["first_cost"], least, weight))
    found = next_trials(home, weight, tolerance, least, bool(asked["crude"]), bills)
    if not isinstance(found, Reply):
        trials = [home.report(mean_kw=trial) for trial in found[: int(asked["most"])]]
        return reply_to(message, reports=trials, done=0, moved=0)
    if moved := found.gain > tolerance:
        context.state["learned"], home.mean_kw = packed(noise=found.noise), found.noise
    return reply_to(message, reports=home.report()[None], done=1, moved=int(moved))


def _checked_models(home: Home, models: np.ndarray) -> np.ndarray:
    """Each model that a home labels tells the centre more, so it takes only what it agreed to."""
    own = home.scenario
    _agreed(models.shape[1:] == (own.model.clusters, own.data.slots), "model.clusters")
    _agreed(len(models) <= own.noise.draws or own.federation.learning_rounds > 0, "noise.draws")
    return models


def _agreed(agreed: bool, key: str) -> None:
    if not agreed:
        raise InputError(f"Its own {key} does not allow this request.")
