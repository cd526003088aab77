"""Federated PCA, as an example of your own model.

A day is described by how far it lies from the mean day along a few principal directions. Homes
cannot simply average their directions, since each home's have their own order and signs. They
average a summary of their covariance instead, and the directions are read from the shared summary.
"""

import numpy as np


class FederatedPCA:
    """Row 0 of the parameters is the mean day. The other rows are the covariance times a sketch."""

    def __init__(self, components=3):
        self.components = components

    def fit(self, days_kw):
        """From days (days, slots) to parameters (1 + components, slots).

        Multiplying fixed waves by the covariance is one step of the power method: it turns them
        toward the principal directions. It is linear, so FedAvg gives the step of the mean
        covariance.
        """
        mean_kw = days_kw.mean(axis=0)
        centred = days_kw - mean_kw
        covariance = centred.T @ centred / len(days_kw)
        slots = len(mean_kw)
        phase = np.pi * (np.arange(slots) + 0.5) / slots
        waves = np.cos(np.outer(np.arange(self.components), phase)) / slots
        return np.vstack([mean_kw, waves @ covariance])

    def encode(self, parameters, days_kw):
        """From days (days, slots) to their coordinates (days, components)."""
        return (days_kw - parameters[0]) @ self.directions(parameters).T

    def decode(self, parameters, codes):
        """From coordinates (days, components) back to days (days, slots)."""
        return parameters[0] + codes @ self.directions(parameters)

    def directions(self, parameters):
        """(components, slots): unit vectors at right angles that span the shared rows."""
        return np.linalg.qr(parameters[1:].T).Q.T
