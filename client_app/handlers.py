"""The requests a home answers: report, claim, bill, and its turn at learning."""

import numpy as np
from flwr.app import ConfigRecord, Context, Message
from flwr.clientapp import ClientApp

from client_app.messages import keep_errors_at_home, reply_to
from client_app.records import packed, unpacked
from client_app.shard import home_of
from stratfed.arrays import Floats
from stratfed.home.home import Home
from stratfed.home.learning import LIVE_STEPS, replay
from stratfed.home.lie import Lie
from stratfed.home.search import tolerance_of
from stratfed.home.space import space_of
from stratfed.protocol.messages import Arrays, Trials, write_claim, write_report, write_trials
from stratfed.scenario import InputError

app = ClientApp(mods=[keep_errors_at_home])


@app.train()
def report(message: Message, context: Context) -> Message:
    """Send the home's parameters, with its noise, and say which home it is."""
    home = home_of(context)
    request = unpacked(message.content)
    shared = None
    if "models" in request:
        _refuse_unless(home.scenario.model.rounds > 1, "model.rounds")
        shared = _agreed_models(home, request)
    reply = reply_to(message, write_report(home.report(home.lie, shared), home.scenario))
    place = int(context.node_config.get("partition-id", 0))
    reply.content["home"] = ConfigRecord({"id": home.id, "place": place})
    return reply


@app.query()
def claim(message: Message, context: Context) -> Message:
    """Send the home's claim, and the codes of its days under the shared models."""
    home = home_of(context)
    codes = home.codes(_agreed_models(home, unpacked(message.content)))
    return reply_to(message, write_claim(home.claim()) | {"codes": codes})


@app.evaluate()
def bill(message: Message, context: Context) -> Message:
    """Send the mean cost per day of the home's schedule."""
    costs = _daily_costs(home_of(context), unpacked(message.content))
    return reply_to(message, {"cost": costs.mean()})


@app.train("learn")
def learn(message: Message, context: Context) -> Message:
    """Bill the last trials, if any, and answer with the next ones or with the new report."""
    home = home_of(context)
    _refuse_unless(home.scenario.federation.learning_rounds > 0, "federation.learning_rounds")
    if home.scenario.clients.honest:
        return reply_to(message, write_trials(Trials(_reports(home, [home.lie]), done=True)))

    request = unpacked(message.content)
    weight = float(request["weight"])
    least = home.least_bill(request["dates"].astype("M8[D]"))
    tolerance = float(tolerance_of(home.scenario, request["first_cost"], least, weight))
    space = space_of([home], weight).coarse(0 if request["starts_only"] else LIVE_STEPS)
    bills = _bills_of_this_turn(home, request, context)
    progress = replay(home.lie.noise_kw, space, tolerance, least, bills)
    if progress.reply is None:
        lies = [Lie(noise_kw) for noise_kw in progress.trials[: int(request["most"])]]
        return reply_to(message, write_trials(Trials(_reports(home, lies), done=False)))

    moved = progress.reply.gain > tolerance
    if moved:
        home.lie = Lie(progress.reply.noise)
        context.state["learned"] = packed({"noise_kw": home.lie.noise_kw})
    return reply_to(message, write_trials(Trials(_reports(home, [home.lie]), True, moved)))


def _bills_of_this_turn(home: Home, request: Arrays, context: Context) -> Floats:
    """The cost of each trial so far. The node's state keeps them between messages."""
    bills = np.empty(0)
    if "charging_kw" in request:
        if "turn" not in context.state:
            raise InputError("It was restarted during its turn.")
        latest = _daily_costs(home, request).mean(axis=(1, 2))  # over draws and days
        bills = np.append(unpacked(context.state, "turn")["bills"], latest)
    context.state["turn"] = packed({"bills": bills})
    return bills


def _daily_costs(home: Home, schedule: Arrays) -> Floats:
    return home.daily_cost(schedule["dates"].astype("M8[D]"), schedule["charging_kw"])


def _reports(home: Home, lies: list[Lie]) -> Floats:
    return np.stack([home.report(lie).parameters for lie in lies])


def _agreed_models(home: Home, request: Arrays) -> Floats:
    """Each model that a home answers to tells the centre more, so it takes what it agreed to."""
    models = request["models"]
    own = home.scenario
    _refuse_unless(models.shape[1:] == (home.rows, own.data.slots), "model.clusters")
    is_learning = own.federation.learning_rounds > 0
    _refuse_unless(is_learning or len(models) <= own.noise.draws, "noise.draws")
    return models


def _refuse_unless(agreed: bool, key: str) -> None:
    if not agreed:
        raise InputError(f"Its own {key} does not allow this request.")
