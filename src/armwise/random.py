"""Samplers for a policy's own methods, as in `aw.random.beta(now.random, a, b)`. They run in compiled code only."""

from armwise.kernels.random import beta, exponential, gamma, normal, uniform

__all__ = ["beta", "exponential", "gamma", "normal", "uniform"]
