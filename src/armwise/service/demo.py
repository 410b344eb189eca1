"""Made-up visitors for `armwise serve --demo`."""

import asyncio
import random
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from armwise.live.errors import ConflictError
from armwise.live.experiment import Experiment
from armwise.live.requests.messages import Answer, Decide, Decision, Request, Reward
from armwise.live.store.store import Store
from armwise.service.problems import RefusalError, log
from armwise.service.scenes import SCENES
from armwise.service.service import Service

TICK = 0.25
SPEED = 8 * 3600
"""How many seconds pass in the demo for each real one, so that a week takes 21 s."""
DAY = 86_400
WINDOW = DAY / SPEED
"""The demo's window of one day, in real seconds."""
VISITORS_A_SECOND = 300
BUSY_SECONDS = 600
"""After this the clock slows to real time and the visitors to a trickle, to spare the disk."""
DRAIN_SECONDS = 30
"""After a restart, requests that were under way have this long to finish with the former store."""


@dataclass(frozen=True)
class FastClock:
    """The demo's time, which runs `SPEED` times too fast while the demo is busy. Every process reads the same."""

    started: float

    def __call__(self) -> float:
        elapsed = time.time() - self.started
        return self.started + elapsed + (SPEED - 1) * min(elapsed, BUSY_SECONDS)


def prepare(service: Service) -> None:
    """Creates the scenes that need no compiling. The others join a moment later."""
    for name, scene in SCENES.items():
        if not (scene.on_phones or scene.after_turn):
            create(service.store, name, _day(service))


def _day(service: Service) -> float:
    # A store that the user named keeps real time, which its other experiments rely on. Its scenes shrink instead.
    return DAY if service.clock else WINDOW


def create(store: Store, name: str, day: float) -> None:
    scene = SCENES[name]
    with suppress(ConflictError):  # The store has the scene already, with other settings.
        Experiment.create(store, name, scene.rates, window=day, min_duration=7 * day, **scene.options)


def restart(service: Service) -> None:
    """Starts again from today, in a new throw-away store."""
    if not service.can_restart:
        raise RefusalError(403, "Only a demo with a throw-away store can be restarted. Nothing was changed.")
    former, former_file = service.store, Path(service.location)
    # A new name, so that nothing under way can write to the new store. The server removes the folder when it stops.
    location = str(former_file.with_name(f"demo-{time.time_ns()}.db"))
    clock = FastClock(time.time())
    service.use(Store(location, clock=clock), location, clock)
    prepare(service)
    asyncio.get_running_loop().call_later(DRAIN_SECONDS, _discard, former, former_file)


def _discard(store: Store, file: Path) -> None:
    store.close()
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            Path(f"{file}{suffix}").unlink()


async def feed(service: Service) -> None:
    """Runs until it is cancelled."""
    await asyncio.gather(*(_feed(service, name) for name in SCENES))


async def _feed(service: Service, name: str) -> None:
    while True:
        store, clock, started = service.store, service.clock or time.time, time.monotonic()
        await asyncio.to_thread(create, store, name, _day(service))
        visitors, opened = Visitors(name, random.Random()), clock()
        while service.store is store:  # A restart replaces it.
            rate = VISITORS_A_SECOND if time.monotonic() - started < BUSY_SECONDS else 4
            requests = visitors.arrive(round(rate * TICK))
            try:
                _, answers = await asyncio.gather(asyncio.sleep(TICK), service.write(name, requests))
                visitors.act(requests, answers, day=(clock() - opened) / _day(service))
            except OSError as error:
                log.warning("The demo's visitors are waiting. %s", error)
                await asyncio.sleep(5)


class Visitors:
    """Visitors to one experiment. Those who convert do so a little later, and a few after the window."""

    def __init__(self, name: str, rng: random.Random) -> None:
        self._name, self._scene, self._rng = name, SCENES[name], rng
        self._added: dict[str, float] = {}
        self._due: deque[list[Reward]] = deque([] for _ in range(round(2 * WINDOW / TICK)))

    def arrive(self, visitors: int) -> list[Request]:
        """One tick's requests: the new visitors, and the rewards that are now due."""
        arrivals = [
            Decide(self._name, f"visitor-{self._rng.getrandbits(64):016x}", None, self._context())
            for _ in range(visitors)
        ]
        self._due.append([])
        return [*arrivals, *self._due.popleft()]

    def act(self, requests: Sequence[Request], answers: Sequence[Answer], day: float) -> None:
        """Settles who converts, and when, now that each visitor has an arm."""
        rng, refunds = self._rng, self._scene.refunds or {}
        for request, answer in zip(requests, answers, strict=True):
            if not (isinstance(request, Decide) and isinstance(answer, Decision)):
                continue
            device = request.context["device"] if request.context else None
            if rng.random() < self._rate(answer.arm, day, device):
                due = self._due[min(int(rng.expovariate(4 / WINDOW) / TICK), len(self._due) - 1)]
                due.append(Reward(self._name, answer.id))
                if rng.random() < refunds.get(answer.arm, 0):
                    due.append(Reward(self._name, answer.id, metric="refunded"))

    def _context(self) -> dict[str, str | int] | None:
        if self._scene.on_phones is None:
            return None
        return {"device": self._rng.choice(["phone", "desktop"]), "age": self._rng.randint(18, 70)}

    def _rate(self, arm: str, day: float, device: str | None) -> float:
        """An arm added from the dashboard gets a rate of its own."""
        if arm in self._scene.rates:
            return self._scene.rates_for(day, device)[arm]
        return self._added.setdefault(arm, self._rng.uniform(0.03, 0.12))
