"""Deciding as results arrive: `Bandit` in memory, and `Experiment` in a durable store."""
