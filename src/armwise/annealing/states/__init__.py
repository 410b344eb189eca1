"""Annealing over any state space."""
