"""Searches for a better lie that share nothing with stratfed's but `Game.play`."""

import numpy as np
from scipy.optimize import differential_evolution


def gains_of(game, noise_kw, home):
    """From trial means (trials, slots) to the home's gain by each."""
    cost_now = game.play(noise_kw).cost[home]

    def gains(trials_kw):
        profiles = np.repeat(noise_kw[None], len(trials_kw), axis=0)
        profiles[:, home] = trials_kw
        return cost_now - game.play(profiles).cost[:, home]

    return gains


def by_brute_force(game, noise_kw, home, points=201):
    axis = np.linspace(-1, 1, points) * game.scenario.noise.bound_kw
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    return gains_of(game, noise_kw, home)(grid).max()


def by_chance(game, noise_kw, home, trials=1000, seed=0):
    """Points anywhere, corners, and the home's own lie with a few slots drawn again."""
    rng = np.random.default_rng(seed)
    bound_kw = game.scenario.noise.bound_kw
    anywhere = rng.uniform(-bound_kw, bound_kw, (trials, noise_kw.shape[1]))
    nearby = np.where(rng.random(anywhere.shape) < 0.1, anywhere, noise_kw[home])
    corners = bound_kw * np.sign(anywhere)
    return gains_of(game, noise_kw, home)(np.vstack([anywhere, nearby, corners])).max()


def by_mutation(game, noise_kw, home, generations=60, children=50, seed=0):
    """A (1 + lambda) evolution strategy, from the home's own lie, with steps of every size."""
    rng = np.random.default_rng(seed)
    bound_kw = game.scenario.noise.bound_kw
    gains = gains_of(game, noise_kw, home)
    parent, best = noise_kw[home], 0.0
    for _ in range(generations):
        sizes_kw = bound_kw * 10 ** rng.uniform(-2, 0.3, (children, 1))
        mutates = rng.random((children, len(parent))) < rng.uniform(0.02, 0.5, (children, 1))
        steps_kw = sizes_kw * mutates * rng.normal(size=mutates.shape)
        trials = np.clip(parent + steps_kw, -bound_kw, bound_kw)
        found = gains(trials)
        if found.max() > best:
            parent, best = trials[found.argmax()], found.max()
    return best


def by_differential_evolution(game, noise_kw, home, generations=30, seed=0):
    bound_kw = game.scenario.noise.bound_kw
    gains = gains_of(game, noise_kw, home)
    result = differential_evolution(
        lambda trials: -gains(trials.T),
        [(-bound_kw, bound_kw)] * noise_kw.shape[1],
        x0=noise_kw[home] * (1 - 1e-12),
        popsize=2,
        maxiter=generations,
        seed=seed,
        polish=False,
        vectorized=True,
        updating="deferred",
    )
    return -result.fun
