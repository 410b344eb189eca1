"""Compiled building blocks: compile options and the disk cache, randomness, and vectorisable mathematics."""
