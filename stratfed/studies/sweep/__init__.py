"""Grids of profiles: their axes, their table, and the finite game that the table holds."""
