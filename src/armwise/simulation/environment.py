"""A world of the user's own: a reward function that is compiled like a policy."""

import dis
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from armwise.choices import Rewards
from armwise.engine.compiling import cause
from armwise.errors import InputError, number, whole_number
from armwise.kernels.cache import helpers, names_reached
from armwise.kernels.compile import scalar, with_helpers
from armwise.kernels.compiler.bounded import bounded, length_cell
from armwise.kernels.random import Stream
from armwise.policies import Policy
from armwise.policies.contract.own_code import check_arguments, checked_function, own_members
from armwise.policies.contract.problem import KINDS, MOST_ARMS, reward_kind
from armwise.policies.contract.rule import Function, Hints
from armwise.policies.contract.views import Arms, Constants, Now
from armwise.simulation.distributions import DRAWS
from armwise.simulation.job import Job
from armwise.simulation.means import LARGEST
from armwise.simulation.outcome import Outcome
from armwise.simulation.source import Scene, Source, Truth, World

HISTORY = {"pulls", "total", "idle"}
# The slots of an arm's truth. A surplus is a reward less its mean.
PULLS, TOTAL, SURPLUS, SURPLUS_SQUARES, LAST_ROUND = SLOTS = range(5)
# A mean is doubted only on so many pulls, when it is off by so many standard errors, and by more than rounding.
DOUBTING_PULLS, DOUBTING_ERRORS, ROUNDING = 1000, 6, 1e-6
FEWEST_YARDSTICK_RUNS, YARDSTICK_ROUNDS = 16, 10**7
# By what the compiler says of a usual slip, how to mend it.
_SLIPS = {
    r"TrueArm\(|Moment\(": "arm has position, pulls, total, idle and mean; now has round, horizon and random",
    r"an index is one": "An index is a whole number, such as arm.position or int(arm.pulls)",
    r"\b[nN]one\b|Optional": "Return a number on every path",
    r"it has: a b c d|normal\(": "Draw as in 1 + 2 * aw.random.normal(now.random), or aw.random.beta(now.random, 2, 5)",
    r"attribute .*_horizon:": "self holds only numbers, flat lists and methods. Flatten a table, or replay it",
}


class TrueArm(NamedTuple):
    """A `TrueArm` is one arm as an `Environment` sees it, before this round's pull."""

    position: int  # From 0.
    pulls: float
    total: float  # The sum of its rewards.
    idle: float  # The rounds since it was last played, or since the start: 0 if it was played in the last round.
    mean: float  # In `reward`, what `mean` returned.


class Moment(NamedTuple):
    """A `Moment` is a round as an `Environment` sees it."""

    round: int  # From 1.
    horizon: int
    random: Stream  # For the samplers in `armwise.random`.


class Environment:
    """An `Environment` is a world of your own. Subclass it, set `arms`, and write `mean`, `reward` or both.

    `mean(self, arm, now)` is an arm's expected reward, and `reward(self, arm, now)` draws one. `arm` is a `TrueArm` and
    `now` a `Moment`. Both are compiled, and may read attributes of `self` that are numbers or flat lists of numbers.

    With `mean`, regret is against each round's best mean. Without it, or if either method reads the arm's `pulls`,
    `total` or `idle`, regret is what the best single arm would earn if played in every round, less what was earned.
    """

    arms: int | Sequence[str]  # How many there are, or their names.
    rewards: Rewards = "normal"  # The kind that policies are told to expect. Normal allows any finite number.
    noise: float = 1.0  # The standard deviation of normal rewards, as policies are told it.


@lru_cache(256)
def _hooks(mean: Function | None, reward: Function | None, kind: str, moves: bool) -> tuple[Function, Function | None]:
    """The world's `draw` and `move`."""
    lowest = -LARGEST if kind == "normal" else 0.0
    highest, whole = 1.0 if kind in ("bernoulli", "bounded") else LARGEST, kind in ("bernoulli", "poisson")
    wrong_mean, wrong_reward = (
        f"The environment's {method} gave NaN, or a number that does not suit {KINDS[kind]} rewards. Mend it, or set "
        "its attribute rewards to the kind that it gives; normal allows any finite number."
        for method in ("mean", "reward")
    )
    has_mean, has_reward, usual = mean is not None, reward is not None, DRAWS.get(kind)

    @scalar
    def seen(truth: Truth, scene: Scene, expected: float) -> TrueArm:
        return TrueArm(int(scene.position), truth[PULLS], truth[TOTAL], scene.round - truth[LAST_ROUND], expected)

    @scalar
    def moment(self: Constants, scene: Scene) -> Moment:
        return Moment(scene.round + 1, self._horizon, bounded(scene.random, 0, "now.random"))

    @scalar
    def move(self: Constants, truth: Truth, scene: Scene) -> None:
        arm = seen(truth, scene, np.nan)
        truth.mean = np.float64(mean(bounded(self, 0, "self"), arm, moment(self, scene)))  # type: ignore[misc]
        if not lowest <= truth.mean <= highest:
            raise InputError(wrong_mean)

    @scalar
    def draw(self: Constants, truth: Truth, scene: Scene) -> float:
        overall = truth.mean
        if has_mean and not moves:
            move(self, truth, scene)
        if has_reward:
            arm = seen(truth, scene, truth.mean if has_mean else np.nan)
            drawn = np.float64(reward(bounded(self, 0, "self"), arm, moment(self, scene)))  # type: ignore[misc]
        else:
            drawn = np.float64(usual(self, truth, scene))  # type: ignore[misc]
        if not lowest <= drawn <= highest or (whole and drawn % 1 != 0):
            raise InputError(wrong_reward)
        if has_reward and moves:
            truth[SURPLUS] += drawn - truth.mean
            truth[SURPLUS_SQUARES] += (drawn - truth.mean) ** 2
        truth.mean, truth[LAST_ROUND] = overall, scene.round + 1
        truth[PULLS] += 1
        truth[TOTAL] += drawn
        return drawn

    return draw, move if moves else None


class _Always(Policy, abstract=True):
    hints = Hints(one_lane=True)
    position: int = 0

    def choose(self, arms: Arms, now: Now) -> int:
        return self.position


@dataclass(frozen=True, eq=False)
class Written(Source):
    """An `Environment`, checked."""

    names: tuple[str, ...]
    rewards: str
    noise: float = field()
    written_in: type = field()
    mean: Function | None
    reward: Function | None
    constants: Mapping[str, Any]
    against_one_arm: bool = field()
    earnings: np.ndarray | None = None  # [arm, mark]: what each arm earns on average if played in every round.
    overall: np.ndarray | None = None  # The same for a round.
    tallied = (PULLS, TOTAL, SURPLUS, SURPLUS_SQUARES)

    def world(self, horizon: int) -> World:
        draw, move = _hooks(self.mean, self.reward, self.rewards, not self.against_one_arm)
        return World(draw=draw, move=move, constants={**self.constants, "noise": self.noise, "_horizon": horizon})

    def truths(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        truths = np.zeros((1, len(self.names), 1 + len(SLOTS)))
        truths[0, :, 0] = 0 if self.overall is None else self.overall
        return truths

    def hindsight(self, marks: np.ndarray, values: tuple[float, ...] | None) -> np.ndarray | None:
        if self.earnings is None:
            return np.zeros(len(marks)) if self.against_one_arm else None
        return self.earnings[self.earnings[:, -1].argmax()]

    def doubts(self, tallies: np.ndarray) -> tuple[str, ...]:
        """It is no error, since a right mean can rest on a jackpot that no run met."""
        pulls, total, surplus, squares = tallies
        allowed = np.maximum(DOUBTING_ERRORS * np.sqrt(squares), ROUNDING * np.maximum(abs(total), pulls))
        doubted = np.flatnonzero((abs(surplus) > allowed) & (pulls >= DOUBTING_PULLS))
        if not len(doubted):
            return ()
        arm = doubted[pulls[doubted].argmax()]
        return (
            f"Do not trust these regrets: they rest on the environment's mean, which gives {self.names[arm]!r} "
            f"{(total - surplus)[arm] / pulls[arm]:.4g} on average, but its {pulls[arm]:,.0f} rewards average "
            f"{total[arm] / pulls[arm]:.4g}. Unless the runs missed some rare, large reward, mend mean or reward.",
        )

    def describe(self) -> str:
        return f"the {len(self.names):,} arms of {self.written_in.__name__}"


def with_yardstick(job: Job, play: Callable[[Job, list[Policy]], Sequence[tuple[object, Outcome]]]) -> Job:
    """Where a policy changes its own world, each round's best arm would be another yardstick for each policy."""
    if not isinstance(job.source, Written) or not job.source.against_one_arm:
        return job
    runs = max(job.runs, FEWEST_YARDSTICK_RUNS, min(10_000, YARDSTICK_ROUNDS // (job.horizon * job.problem.arms)))
    alone = replace(job, runs=runs, batch=1, delay=0, keeps_runs=False)
    # With no yardstick yet, regret is the reward's negative.
    earnings = -np.array([found.regret for _, found in play(alone, [*map(_Always, range(job.problem.arms))])])
    overall = earnings[:, -1] / job.horizon / (job.problem.values or 1.0)
    return replace(job, source=replace(job.source, earnings=earnings, overall=overall))


def written(environment: Environment) -> Written:
    owner, members = f"the environment {type(environment).__name__}", own_members(type(environment))
    arms, kind = getattr(environment, "arms", None), reward_kind(environment.rewards)
    if isinstance(arms, int | np.integer):
        arms = [str(arm + 1) for arm in range(whole_number(f"arms of {owner}", arms, 2, MOST_ARMS))]
    if not isinstance(arms, list | tuple) or not all(isinstance(arm, str) for arm in arms) or len({*arms}) < len(arms):
        raise InputError(f"In {owner}, set arms to their number or their distinct names, as in arms = 3.")
    hooks: dict[str, Any] = {name: members[name] for name in ("mean", "reward") if name in members}
    if not hooks or kind == "categorical" or (kind not in DRAWS and "reward" not in hooks):
        raise InputError(
            f"In {owner}, write reward(self, arm, now), with rewards of any kind but categorical; or only "
            f"mean(self, arm, now), with rewards set to one of {', '.join(DRAWS)}."
        )
    for name, hook in hooks.items():
        check_arguments(owner, name, hook, "self, arm, now")

    constants: dict[str, Any] = {}
    for hook in hooks:
        if "random" in _collect(environment, owner, hook, len(arms), constants) and hook == "mean":
            raise InputError(f"In {owner}, mean is an expected value, and cannot draw. Draw in reward(self, arm, now).")
    against_one_arm = "mean" not in hooks or any(map(_reads_history, filter(callable, constants.values())))
    noise = number(f"noise of {owner}", environment.noise, 0, LARGEST, above=True)
    mean, reward = (constants[name] if name in hooks else None for name in ("mean", "reward"))
    return Written(tuple(arms), kind, noise, type(environment), mean, reward, constants, against_one_arm)


def _collect(environment: Environment, owner: str, hook: str, arms: int, constants: dict[str, Any]) -> set[str]:
    """Adds to `constants` the hook, the methods that it calls and the attributes that they read. Returns all names."""
    members, waiting, read = own_members(type(environment)), [hook], set[str]()
    for name in waiting:
        if isinstance(method := members.get(name), FunctionType):
            constants[name] = checked_function(owner, method, _why_not_settable)
            with_helpers(constants[name])
            fresh = names_reached(method) - read
            read |= fresh
            waiting += [other for other in sorted(fresh) if hasattr(environment, other)]
        elif (array := _as_numbers(arms if name == "arms" else getattr(environment, name))) is not None:
            constants |= {name: array, length_cell(name): len(array)} if array.ndim else {name: array.item()}
    return read


def _reads_history(method: Function) -> bool:
    """Neither a local variable `total` nor the environment's own `self.total` is an arm's history."""
    names = {name for code in method.__code__.co_consts if isinstance(code, CodeType) for name in code.co_names}
    for last, step in pairwise(dis.get_instructions(method)):
        # From Python 3.13, one instruction may load two variables.
        subject = last.argval[-1] if last.opcode in dis.haslocal and isinstance(last.argval, tuple) else last.argval
        if step.opname == "LOAD_ATTR" and subject != "self":
            names.add(step.argval)
        if step.opname == "UNPACK_SEQUENCE" and step.argval == len(TrueArm._fields):
            return True
    return bool(HISTORY & names.union(*map(names_reached, helpers(method))))


def _as_numbers(value: Any) -> np.ndarray | None:
    """None for anything else, which the compiler reports if it is really read."""
    array = np.array(value, object)
    if array.ndim > 1 or not all(isinstance(item, int | float | np.integer | np.floating) for item in array.flat):
        return None
    return np.array(value, np.int64 if np.array(value).dtype.kind in "biu" else float)


def _why_not_settable(attribute: str) -> str:
    return "but an environment keeps no state. Work it out from arm.pulls, arm.total, arm.idle and now.round."


@contextmanager
def explaining(source: Source) -> Iterator[None]:
    """The engine compiles a world together with a policy, and would blame the policy."""
    try:
        yield
    except (InputError, IndexError) as error:
        owner = source.written_in and f"the environment {source.written_in.__name__}"
        if owner and isinstance(error, IndexError):
            raise InputError(f"An index is out of range in {owner} ({error}). Give each list every arm.") from None
        if owner and __file__ in (report := str(error.__cause__)):
            complaint = cause(report)
            advice = next((f" {plain}." for sign, plain in _SLIPS.items() if re.search(sign, complaint)), "")
            raise InputError(f"Cannot compile {owner}: {complaint}{advice}") from error.__cause__
        raise
