"""Launching: Flower simulation, deployment and Ray sweeps."""
