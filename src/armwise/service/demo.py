"""Made-up visitors for `armwise serve --demo`."""

import asyncio
import random
import time
from collections import deque
from typing import Any, NamedTuple

from armwise.live.experiment import Experiment
from armwise.live.messages import Decide, Decision, Reward
from armwise.live.store import Store
from armwise.service.problems import log
from armwise.service.service import Service

TICK = 0.25
WINDOW = 3
VISITORS_A_SECOND = 300
BUSY_SECONDS = 600
"""After this the visitors slow to a trickle, so that a forgotten demo does not fill the disk."""


class Scene(NamedTuple):
    rates: dict[str, float]
    options: dict[str, Any]


SCENES = {
    "demo-headline": Scene(
        {"Welcome to our shop": 0.05, "Free delivery today": 0.1, "New this season": 0.06, "Sale ends soon": 0.035},
        {},
    ),
    "demo-price": Scene({"$9": 0.1, "$14": 0.09, "$19": 0.04}, {"values": [9, 14, 19], "goal": "learn"}),
    "demo-no-difference": Scene({"Blue button": 0.05, "Green button": 0.05}, {}),
}


def prepare(store: Store) -> None:
    for name, scene in SCENES.items():
        Experiment.create(store, name, scene.rates, window=WINDOW, **scene.options)


async def feed(service: Service) -> None:
    """Runs until it is cancelled."""
    chance = random.Random()
    crowds = [_Crowd(name, scene, chance) for name, scene in SCENES.items()]
    started = time.monotonic()
    while True:
        rate = VISITORS_A_SECOND if time.monotonic() - started < BUSY_SECONDS else 4
        try:
            await asyncio.gather(asyncio.sleep(TICK), *(crowd.visit(service, round(rate * TICK)) for crowd in crowds))
        except OSError as error:
            log.warning("The demo's visitors are waiting. %s", error)
            await asyncio.sleep(5)


class _Crowd:
    """Visitors to one experiment. Those who convert do so a little later, and a few after the window."""

    def __init__(self, name: str, scene: Scene, chance: random.Random) -> None:
        self._name, self._rates, self._chance = name, dict(scene.rates), chance
        self._due: deque[list[Reward]] = deque([] for _ in range(round(2 * WINDOW / TICK)))

    async def visit(self, service: Service, visitors: int) -> None:
        chance = self._chance
        arrivals = [Decide(self._name, f"visitor-{chance.getrandbits(64):016x}") for _ in range(visitors)]
        self._due.append([])
        for answer in await service.write(self._name, [*arrivals, *self._due.popleft()]):
            if isinstance(answer, Decision) and chance.random() < self._rate(answer.arm):
                ticks = min(int(chance.expovariate(4 / WINDOW) / TICK), len(self._due) - 1)
                self._due[ticks].append(Reward(self._name, answer.id))

    def _rate(self, arm: str) -> float:
        """An arm added from the dashboard gets a rate of its own."""
        if arm not in self._rates:
            self._rates[arm] = self._chance.uniform(0.03, 0.12)
        return self._rates[arm]
