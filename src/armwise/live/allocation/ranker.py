"""What draws the lists of an experiment that ranks: the model of `contextual`, or a plain policy. It loads Numba."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from armwise.errors import InputError
from armwise.live.allocation.learner import DECISIONS_A_REWARD, LONGEST_STEP, contexts_of, step_size, values_in
from armwise.live.allocation.policy import informed_bandit, rewards_to_replay
from armwise.live.allocation.unlearning import DECISIONS_AT_A_TIME, Drafts, outcome_sums
from armwise.live.errors import NotWarmError
from armwise.live.metrics import METRICS
from armwise.live.requests.contexts import checked, usable
from armwise.live.requests.messages import Decide
from armwise.live.requests.units import read_decisions
from armwise.live.settings import Settings
from armwise.live.status import gain
from armwise.live.store import models
from armwise.live.store.counts import WHOLE_STORE, read_counts
from armwise.live.store.database.tables import REWARDS, SUMS, DecisionRow
from armwise.live.store.ledger import Ledger
from armwise.live.store.log import rows_between
from armwise.live.store.rankings import place_text, read_place
from armwise.live.store.seats import read_totals
from armwise.models.flexible.layout import MOST_PAIRS
from armwise.models.reward_model import RewardModel

Draw = Callable[[], float]
Drawn = tuple[list[int], list[float]]
BYTES_A_PLACE = 400
"""The model is stored so seldom that this is its cost. In between, every process learns from the log for itself."""
PATIENCE, DELAYS_REMEMBERED = 3, 200
"""A place is learnt once it is so many mean delays old, so that a click on its way is not taken for a refusal."""
STRETCH = 1.1
"""The gain is kept by stretches of the log, each of which ends this many times further on than the last."""
MOST_WEIGHTS = 6_000_000
"""Without features, each arm has a weight for each column of the context, and the model is stored whole."""
CANDIDATES, MOST_CACHED = 16, 256


def ranker_of(ledger: Ledger, settings: Settings) -> "ModelRanker | PlainRanker":
    """The ranker, having learnt what is due."""
    ranker = ledger.cached("ranker", lambda _: ModelRanker(ledger) if settings.contextual else PlainRanker(settings))
    ranker.keep_up(ledger)
    return ranker


def first_places(ledger: Ledger, requests: Mapping[int, Decide]) -> dict[int, Callable[[Sequence[int], Draw], Any]]:
    """For each single decision, a function that draws it as a ranking of one."""
    ranker = ranker_of(ledger, ledger.settings)

    def pick(context: Any, offered: Sequence[int], draw: Draw) -> tuple[int, float, str | None, str]:
        context, text = ranker.checked(context)
        [arm], [chance] = ranker.rank(1, context, offered, draw) if len(offered) > 1 else (offered, [1.0])
        return arm, chance, text, place_text(0, len(offered))

    return {place: partial(pick, request.context) for place, request in requests.items()}


def rehearse(settings: Settings) -> None:
    if settings.contextual:
        model = _new_model(settings)
        model.learn([None], [0], [1.0], [1.0], [1.0], [0])
        model.rank(1, None)
    else:
        ranker = PlainRanker(settings)
        ranker.inform(np.ones((3, 1, len(settings.arms))))
        ranker.rank(2, None, [0, 1], float)


def _features(text: str | None) -> Any:
    return text and msgspec.json.decode(text)


def _new_model(settings: Settings) -> RewardModel:
    features = [_features(arm.features) for arm in settings.arms] if settings.arms[0].features else None
    return RewardModel(str(settings.policy), len(settings.arms), METRICS[settings.metric].binary, features)


class PlainRanker:
    """Serves one of a few lists that the policy has drawn, or by the floor a random one, so each chance is exact."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self._looked = settings, (-np.inf, 0.0)
        self._random: np.random.Generator | None = None

    def checked(self, context: object) -> tuple[object, str | None]:
        return checked(context, usable)

    def keep_up(self, ledger: Ledger) -> None:
        decisions, at = self._looked
        if ledger.decisions - decisions < step_size(ledger.decisions) and ledger.now < at + 1:
            return
        counted = "units" if METRICS[self.settings.metric].silence_is_zero else "answered"
        columns = [list(SUMS.columns).index(name) for name in ("arm", counted, "total", "squares")]
        sums = np.zeros((3, 1, len(ledger.names) + 1))
        for arm, *row in map(itemgetter(*columns), read_totals(ledger.connection, ledger.id)):
            sums[:, 0, arm] = row
        self.inform(sums[..., :-1], ledger.decisions)
        self._looked = ledger.decisions, ledger.now

    def inform(self, sums: NDArray[np.float64], seed: int = 0) -> None:
        self._bandit = informed_bandit(self.settings, list(range(sums.shape[2])), sums[0], sums[1], sums[2], seed)
        if rewards_to_replay(policy := self._bandit.policy) < np.inf:
            raise InputError(f"{policy} needs its rewards in order, and cannot rank live. Use contextual or thompson.")
        self._lists: dict[tuple[int, ...], NDArray[np.int64]] = {}

    def rank(self, count: int, context: Any, offered: Sequence[int], draw: Draw) -> Drawn:
        if (lists := self._lists.get(key := (count, *offered))) is None:
            self._lists = {} if len(self._lists) >= MOST_CACHED else self._lists
            lists = self._lists[key] = np.array([self._bandit.rank(count, eligible=offered) for _ in range(CANDIDATES)])
        random = self._random = self._random or np.random.default_rng(int(draw() * 2**53))
        floor = self.settings.equal_part
        arms = random.choice(offered, count, False) if draw() < floor else lists[int(draw() * CANDIDATES)]
        return arms.tolist(), ((1 - floor) * (lists == arms).mean(axis=0) + floor / len(offered)).tolist()


class _State(msgspec.Struct):
    """What is stored beside the model."""

    holders: list[int]
    """The number of the arm that the model has at each position."""
    gains: list[list[list[float]]] = []
    delay: float = 0.0
    delays: int = 0


class ModelRanker:
    """Lasts until the settings change or another process stores the model."""

    def __init__(self, ledger: Ledger, start: models.StoredModel | None = None) -> None:
        self.settings = settings = ledger.settings
        self.decisions, text, stored = start or models.read_model(ledger)
        self.state = msgspec.json.decode(text, type=_State) if stored else _State(settings.numbers)
        self.model = RewardModel.from_bytes(stored) if stored else _new_model(settings)
        self.gains = np.array(self.state.gains, float).reshape(-1, *gain.SHAPE)
        self._size, self._stored, self._looked = len(stored), self.decisions, -np.inf
        self._lessons: dict[int, list[float]] = {}
        self._stock = ledger.offered(None)
        self._values: Any = settings.values and np.array(settings.values)
        self._in_stock = None if all(settings.active) else np.array(self._stock)
        self._seeded = False
        if not self._take_in_new_arms():
            self.model = _new_model(settings)  # It starts afresh with fewer categories, so that serving never stops.
        self.model.most_width = self._most_width

    def _take_in_new_arms(self) -> bool:
        """Says whether the model has room for them beside the contexts that it knows."""
        if self.model.encoder.width > self._most_width:
            return False
        try:
            for position, (arm, number) in enumerate(zip(self.settings.arms, self.settings.numbers, strict=True)):
                if position >= len(self.state.holders):
                    self.model.add_arm(_features(arm.features))
                elif number != self.state.holders[position]:
                    self.model.replace_arm(position, _features(arm.features))
        except InputError:
            return False
        return True

    @property
    def _most_width(self) -> int:
        if (described := self.model.arm_encoder) is not None:
            return MOST_PAIRS // described.width
        return MOST_WEIGHTS // len(self.settings.arms)

    def checked(self, context: Any) -> tuple[Any, str | None]:
        context, text = checked(context, self.model.check)
        # A number that is sometimes missing takes two of the model's columns.
        if context is not None and (count := values_in(context)) > (most := self._most_width // 2):
            step = "Use fewer" if self.model.arm_encoder else "Use fewer, or give the arms features"
            raise InputError.about("context", f"may hold {most:,} values with these arms; it has {count:,}. {step}.")
        return context, text

    def rank(self, count: int, context: Any, offered: Sequence[int], draw: Draw) -> Drawn:
        if not self._seeded:
            self.model.seed(int(draw() * 2**53))
            self._seeded = True
        settings = self.settings
        eligible = self._in_stock if offered is self._stock else np.array(offered)
        return self.model.rank(count, context, eligible, self._values, settings.minimize, settings.equal_part)

    def keep_up(self, ledger: Ledger) -> None:
        rewarded = models.count_lessons(ledger) - len(self._lessons)
        if max(ledger.decisions - self._looked, DECISIONS_A_REWARD * rewarded) < step_size(ledger.decisions):
            return
        just_read = self._looked < 0
        self.catch_up(ledger)
        unstored = self.decisions - self._stored + DECISIONS_A_REWARD * len(self._lessons)
        # Where the stock changes often, the model is read often, and must not learn the same rows each time.
        if unstored > (LONGEST_STEP / 4 if just_read else max(self._size / BYTES_A_PLACE, LONGEST_STEP)):
            self.store(ledger)

    def as_stored(self) -> models.StoredModel:
        self.state.holders, self.state.gains = self.settings.numbers, self.gains.tolist()
        return models.StoredModel(self.decisions, msgspec.json.encode(self.state).decode(), self.model.to_bytes())

    def store(self, ledger: Ledger) -> None:
        """Stores the model, which must have caught up."""
        models.write_model(ledger, stored := self.as_stored())
        self._size, self._stored, self._lessons = len(stored.model), self.decisions, {}

    def catch_up(self, ledger: Ledger) -> None:
        """Learns, in memory, the rewards of the places that it knows, and then the places that are old enough."""
        before, self._lessons, self._looked = self._lessons, models.read_lessons(ledger), ledger.decisions
        fresh = read_decisions(ledger, [number for number, sums in self._lessons.items() if sums != before.get(number)])
        if late := sorted(row for row in fresh.values() if row.number <= self.decisions):
            sums = [np.subtract(self._lessons[row.number], before.get(row.number, 0.0)) for row in late]
            self._learn(late, np.array(sums))
        state, window = self.state, self.settings.window
        for number, _, _, at, *_ in ledger.connection.find(REWARDS, ledger.id, list(fresh)[-DELAYS_REMEMBERED:]):
            state.delays = min(state.delays + 1, DELAYS_REMEMBERED)
            state.delay += (min(max(at - fresh[number].at, 0), window) - state.delay) / state.delays
        patience = min(PATIENCE * state.delay, window) if state.delays else window
        ripe = ledger.now - patience if METRICS[self.settings.metric].silence_is_zero else ledger.now
        while rows := models.decisions_until(ledger, self.decisions, ripe, LONGEST_STEP):
            self._learn(rows, _outcomes(ledger, rows))
            self.decisions = rows[-1].number

    def _learn(self, rows: list[DecisionRow], sums: NDArray[np.float64]) -> None:
        """`sums` holds what each row adds to its place's count, outcome and squared outcome."""
        places, arms = [read_place(str(row.probabilities)) for row in rows], self.settings.arms
        # An arm that has given up its position has no part in the model.
        held = np.array([row.period >= arms[row.arm].since for row in rows])
        shown, among, position = np.array([(r.arm, p.among, p.position) for r, p in zip(rows, places, strict=True)]).T
        if len(taught := np.flatnonzero(held & sums.any(axis=1))):
            contexts = contexts_of([rows[at] for at in taught])
            count, total, squares = sums[taught].T
            self.model.learn(contexts, shown[taught], count, total, squares, position[taught])
        if self._values is not None:
            sums = sums * held[:, None] * self._values[shown, None] ** np.arange(3)
        # This part of an outcome is gain over a random list.
        gained = 1 - 1 / (among * np.array([row.probability for row in rows]))
        # The floor bounds its expected square. The last factor allows for a list's places succeeding together.
        expected = (1 / floor - 1 if (floor := self.settings.equal_part) else gained**2) * (2 * position + 1)
        stretches = (np.log([row.number for row in rows]) / np.log(STRETCH)).astype(int)
        self.gains = gain.with_terms(self.gains, stretches, gained, expected, sums * (among > 1)[:, None])

    def learn_anew(self, ledger: Ledger, until: int, blank: Collection[int]) -> None:
        """Teaches the model the places up to this number, the `blank` ones without their contexts."""
        while rows := models.decisions_until(ledger, self.decisions, np.inf, DECISIONS_AT_A_TIME):
            rows = [row._replace(context=None) if row.number in blank else row for row in rows if row.number <= until]
            if not rows:
                break
            self._learn(rows, _outcomes(ledger, rows))
            self.decisions = rows[-1].number


def _outcomes(ledger: Ledger, rows: list[DecisionRow]) -> NDArray[np.float64]:
    return outcome_sums(
        ledger, rows, rows_between(ledger.connection, REWARDS, ledger.id, rows[0].number, rows[-1].number)
    )


def forget_places(ledger: Ledger, blank: frozenset[int], drafts: Drafts) -> None:
    """The model keeps some contexts as they are, so it is learnt anew, nearly all of it while no lock is held."""

    def draft(now: Ledger) -> models.StoredModel:
        fresh = ModelRanker(now, models.StoredModel())
        fresh.learn_anew(now, models.read_model(now).decisions, blank)
        return fresh.as_stored()

    # A draft holds only until someone else is forgotten, since it may have learnt their contexts.
    if (key := (ledger.id, blank, read_counts(ledger.connection, WHOLE_STORE)["erasures"])) not in drafts:
        raise NotWarmError(lambda: drafts.update({key: ledger.read_again(draft, at_length=True)}))
    ranker, fresh = ModelRanker(ledger), ModelRanker(ledger, drafts[key])
    ranker.catch_up(ledger)
    fresh.learn_anew(ledger, ranker.decisions, blank)
    ranker.model = fresh.model
    ranker.store(ledger)
