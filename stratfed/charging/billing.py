"""The last stage: from what was claimed, scheduled and drawn, to what each session pays."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stratfed.arrays import Flags, Floats, Ints
from stratfed.charging.cheapest import ROUNDING, fill_cheapest
from stratfed.charging.claim import Claim
from stratfed.charging.sessions import sums_by_session
from stratfed.scenario import Scenario
from stratfed.scenario.built_in import BILLINGS
from stratfed.scenario.stages import UsersFunction, is_users, load_stage

TOLERANCE = 0.02
TOLERANCE_KW = 0.05
"""Together, the error of a class 2 meter, and of a current that is set in tenths of an ampere."""


@dataclass(frozen=True)
class Ledger:
    """What the operator knows once charging is over. In the paper's game, days are sessions.

    Sessions differ in length, so an array of (session slots,) has one session's slots after
    another's. `total` adds them up by session. A session ends when its car really left.
    """

    hours: float
    """The length of a slot."""
    home: Ints
    """(sessions,): whose it is, as a place among the homes."""
    claimed_kwh: Floats
    """(sessions,): the need that was claimed."""
    edges: Ints
    """(sessions + 1,): session k has the session slots from `edges[k]` up to `edges[k + 1]`."""
    step: Ints
    """(session slots,): the slot, counted along the whole period. Equal ones are simultaneous."""
    price: Floats
    """(session slots,): the home's money per kWh."""
    offered_kw: Floats
    """(session slots,): the most that the home offered to draw, while it was really plugged in."""
    scheduled_kw: Floats
    """(session slots,): what the centre allowed it to draw."""
    drawn_kw: Floats
    """(session slots,): what it drew."""

    def total(self, values: np.ndarray) -> Floats:
        """(sessions,): the sum of (session slots,) over each session."""
        return sums_by_session(self.edges, values)

    def tariff_cost(self, charging_kw: Floats | None = None) -> Floats:
        """(sessions,): the tariff on what was drawn, or on other charging (session slots,)."""
        charging_kw = self.drawn_kw if charging_kw is None else charging_kw
        return self.hours * self.total(self.price * charging_kw)

    def copy(self) -> "Ledger":
        """With arrays of its own."""
        arrays = {name: value.copy() for name, value in vars(self).items() if name != "hours"}
        return Ledger(self.hours, **arrays)


def ledger_of(claim: Claim, hours: float, scheduled_kw: Floats, drawn_kw: Floats) -> Ledger:
    """For the schedule of a claim, and what was drawn. Both are on the slots of `claim.real`."""
    said = claim.sessions
    real = claim.real
    offered_kw = said.limit_kw
    if claim.seen:
        offered_kw = np.minimum(said.laid_on(real, said.limit_kw), real.limit_kw)
    return Ledger(
        hours=hours,
        home=real.home,
        claimed_kwh=hours * said.need,
        edges=real.edges,
        step=real.step,
        price=claim.seen.price if claim.seen else claim.price,
        offered_kw=offered_kw,
        scheduled_kw=scheduled_kw,
        drawn_kw=drawn_kw,
    )


Billing = Callable[[Ledger], Floats]
"""From a ledger to the money that each session pays, (sessions,)."""


def billing_of(scenario: Scenario) -> Billing:
    """The billing that `centre.billing` names."""
    name = scenario.centre.billing
    if is_users(name):
        function = UsersFunction.of(name)
        return lambda ledger: (
            function(ledger, shape=ledger.home.shape) if len(ledger.home) else np.empty(0)
        )
    billing: Billing = load_stage(BILLINGS[str(name)])(scenario)
    return billing


def as_drawn(scenario: Scenario) -> Billing:
    """Each session pays the tariff on what it drew."""
    return Ledger.tariff_cost


class Guarantee:
    """A session that follows its schedule pays as if it had chosen its own slots, less a reward.

        bill = the least bill for the energy delivered, within the hours offered
               - reward * kWh delivered * (1 - kWh claimed / kWh that the hours offered could hold)

    Any other session pays the tariff on what it drew. docs/guarantee.md proves that no lie gains.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.reward = scenario.centre.reward

    def __call__(self, ledger: Ledger) -> Floats:
        """(sessions,), in money."""
        tariff = ledger.tariff_cost()
        delivered = ledger.total(ledger.drawn_kw)  # in kW-slots
        room = ledger.total(ledger.offered_kw)
        cheapest_kw = fill_cheapest(ledger.edges, ledger.price, ledger.offered_kw, delivered)
        if (delivered > room + ROUNDING).any():  # the rest is billed where it was drawn
            beyond_kw = np.maximum(ledger.drawn_kw - ledger.offered_kw, 0)
            cheapest_kw += fill_cheapest(ledger.edges, ledger.price, beyond_kw, delivered - room)
        least_bill = ledger.tariff_cost(cheapest_kw)
        # What a discharge earns depends on the schedule, so it is the operator's.
        only_charged = ledger.total(ledger.drawn_kw < 0) == 0
        least_bill = np.where(only_charged, np.minimum(least_bill, tariff), least_bill)

        needed = np.maximum(ledger.claimed_kwh / ledger.hours, delivered)
        flexibility = 1 - np.divide(needed, room, out=np.ones_like(room), where=room > needed)
        reward = self.reward * ledger.hours * delivered * flexibility
        return np.where(_follows(ledger), least_bill - reward, tariff)


def _follows(ledger: Ledger) -> Flags:
    """(sessions,): whether each never drew more than it was allowed, as far as a meter can tell."""
    allowed_kw = ledger.scheduled_kw + TOLERANCE * np.abs(ledger.scheduled_kw) + TOLERANCE_KW
    return ledger.total(ledger.drawn_kw > allowed_kw) == 0
