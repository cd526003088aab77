"""Compiled shortcuts. Each names what it supports, and gives the reference evaluator's numbers."""
