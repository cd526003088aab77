"""Questions that take many games to answer: sweeps, remedies and the paper."""
