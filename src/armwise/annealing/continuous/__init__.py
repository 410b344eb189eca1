"""Annealing of continuous functions within bounds."""
