"""A home's answers in the paper's game."""

import numpy as np
from flwr.app import Context

from client_app.consent import agreed_models, refuse_unless
from stratfed.arrays import Floats
from stratfed.home.home import Home
from stratfed.home.learning import LIVE_STEPS, replay
from stratfed.home.lie import Lie
from stratfed.home.search import reach_of, tolerance_of
from stratfed.home.space import space_of
from stratfed.protocol.messages import (
    Arrays,
    Trials,
    Values,
    write_claim,
    write_day_codes,
    write_report,
    write_trials,
)
from stratfed.protocol.records import packed, unpacked
from stratfed.scenario import InputError


def report(home: Home, request: Arrays) -> Values:
    """Its parameters with its noise. In a later round, it first steps from the shared models."""
    shared = None
    if "models" in request:
        refuse_unless(home.scenario.model.rounds > 1, "model.rounds")
        shared = agreed_models(home, request)
    return write_report(home.report(home.lie, shared), home.scenario)


def claim(home: Home, request: Arrays) -> Values:
    """Its claim, and the codes of its days."""
    codes = home.codes(agreed_models(home, request), home.lie)
    return write_claim(home.claim(home.lie)) | write_day_codes(codes)


def bill(home: Home, request: Arrays) -> Values:
    """The mean cost per day of its charging, and what it drew if that was not its schedule."""
    dates = request["dates"].astype("M8[D]")
    drawn_kw = home.draw(home.lie, dates, request["charging_kw"])
    reply: Values = {"cost": home.daily_cost(dates, drawn_kw).mean()}
    if not np.array_equal(drawn_kw, request["charging_kw"]):
        reply["drawn_kw"] = drawn_kw
    return reply


def learn(home: Home, request: Arrays, context: Context) -> Values:
    """Bill the last trials, if any, and answer with the next ones or with the new report."""
    refuse_unless(home.scenario.federation.learning_rounds > 0, "federation.learning_rounds")
    if home.scenario.clients.honest:
        return write_trials(Trials(_reports(home, [home.lie]), done=True))

    weight = float(request["weight"])
    least = home.least_bill(request["dates"].astype("M8[D]"))
    tolerance = float(tolerance_of(home.scenario, reach_of(request["first_cost"], least, weight)))
    space = space_of([home], weight).coarse(0 if request["starts_only"] else LIVE_STEPS)
    bills = _bills_of_this_turn(home, request, context)
    progress = replay(home.lie.noise_kw, space, tolerance, least, bills)
    if progress.reply is None:
        lies = [Lie(noise_kw) for noise_kw in progress.trials[: int(request["most"])]]
        return write_trials(Trials(_reports(home, lies), done=False))

    moved = progress.reply.gain > tolerance
    if moved:
        home.lie = Lie(progress.reply.noise)
        context.state["learned"] = packed({"noise_kw": home.lie.noise_kw})
    return write_trials(Trials(_reports(home, [home.lie]), True, moved))


def _bills_of_this_turn(home: Home, request: Arrays, context: Context) -> Floats:
    """The cost of each trial so far. The node's state keeps them between messages."""
    bills = np.empty(0)
    if "charging_kw" in request:
        if "turn" not in context.state:
            raise InputError("It was restarted during its turn.")
        costs = home.daily_cost(request["dates"].astype("M8[D]"), request["charging_kw"])
        latest = costs.mean(axis=(1, 2))  # over draws and days
        bills = np.append(unpacked(context.state, "turn")["bills"], latest)
    context.state["turn"] = packed({"bills": bills})
    return bills


def _reports(home: Home, lies: list[Lie]) -> Floats:
    return np.stack([home.report(lie).parameters for lie in lies])
