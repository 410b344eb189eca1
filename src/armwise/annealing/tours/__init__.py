"""Travelling-salesman tours: a local kick and its repair are one step of the annealer."""
