"""What a Dask cluster adds to a job: two worker processes on loopback, beside two threads."""

import numpy as np
from distributed import Client, LocalCluster
from measuring import seconds, table

import armwise as aw
from armwise import parallel


def compare(executor, name, *job):
    sizes, pack = [], parallel._packed
    parallel._packed = lambda *parts: sizes.append(len(packed := pack(*parts))) or packed
    aw.simulate(*job, executor=executor)
    parallel._packed = pack
    local, remote = (seconds(lambda o=o: aw.simulate(*job, **o), 2) for o in ({"threads": 2}, {"executor": executor}))
    return name, len(sizes), np.mean(sizes) / 1e3, local, remote, 1e3 * (remote - local) / len(sizes)


def main():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        jobs = [
            ("1,000 runs of 10,000 rounds", "random:10", ["thompson"], 10_000, 1_000),
            ("20,000 runs of 10,000 rounds", "random:10", ["thompson"], 10_000, 20_000),
            ("200,000 runs of 100 rounds", "random:10", ["thompson"], 100, 200_000),
        ]
        headings = ["Thompson on 10 arms", "Tasks", "kB a task", "Two threads, s", "Two workers, s", "Added ms a task"]
        table("A cluster on loopback:", headings, (compare(client.get_executor(pure=False), *job) for job in jobs))


if __name__ == "__main__":
    main()
