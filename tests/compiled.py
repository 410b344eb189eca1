"""Runs scalar functions over arrays, as vector code, the way the engines do."""

import numba
import numpy as np

from armwise.engine.memory import seed_streams
from armwise.kernels.compile import kernel, with_helpers
from armwise.kernels.compiler.lanes import LANES, each_lane
from armwise.kernels.compiler.records import in_lane, view
from armwise.kernels.random import stream_layout


def mapped(function, *arguments, dtype=float):
    """`function(a, b, c)` for each element. Arguments that are left out repeat the first."""
    with_helpers(function)

    @kernel
    def run(a, b, c, results):
        for place in each_lane(len(results)):
            results[place] = function(a[place], b[place], c[place])

    columns = np.broadcast_arrays(*arguments, *arguments[:1] * (3 - len(arguments)))
    results = np.empty(columns[0].size, dtype)
    run(*(np.array(column, dtype).ravel() for column in columns), results)
    return results.reshape(columns[0].shape).astype(float)


def sampled(sampler, a=0.0, b=0.0, dtype=float, rounds=1500, seed=0):
    """`sampler(stream, a, b)` as `[round, lane]`."""
    with_helpers(sampler)
    layout = stream_layout(numba.from_dtype(np.dtype(dtype)), LANES)

    @kernel
    def run(address, a, b, results):
        for turn in range(len(results)):
            for lane in each_lane(LANES):
                results[turn, lane] = sampler(in_lane(view(layout, address), lane), a, b)

    streams, results = seed_streams(layout.zeros(1), seed, 1, 0), np.empty((rounds, LANES))
    run(streams.ctypes.data, np.dtype(dtype).type(a), np.dtype(dtype).type(b), results)
    return results
