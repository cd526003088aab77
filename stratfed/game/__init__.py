"""Many profiles at once: payoffs, best responses and equilibria."""
