"""A bandit in memory: choose an arm, report its reward."""

import secrets
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from armwise.arms import PerArm
from armwise.bandit import files
from armwise.bandit.arms import arm_names, eligible_positions, unknown_arm, why_fixed
from armwise.bandit.context import LONGEST_RANKING, Reader
from armwise.bandit.rewards import Sums, checked_places, checked_rewards, checked_sums, in_order_of, refused
from armwise.choices import Rewards
from armwise.engine.compiling import no_choice
from armwise.engine.player import Player
from armwise.errors import InputError, number, whole_number
from armwise.models.arm_features import AllFeatures, Features, encode_arm, encode_arms
from armwise.models.regression import trials_for
from armwise.policies import Policy, Problem, as_policy
from armwise.policies.contract.problem import LONGEST_HORIZON, checked_levels, checked_values, reward_kind

if TYPE_CHECKING:
    from armwise.bandit.history import HistoryOptions

DEFAULT_POLICY, DEFAULT_WITH_CONTEXT = "auto", "contextual"
LARGEST_BATCH = 100_000_000


class ArmStatistics(TypedDict):
    pulls: float
    total: float
    mean: float | None


class Prediction(TypedDict):
    mean: float
    sd: float


class Bandit:
    """A `Bandit` is a policy at work in memory: `choose` gives an arm, and `update` takes in its reward.

    Rewards may come late, in any order, and from any thread. It runs the same compiled code as the simulator.

    Parameters
    ----------
    arms
        The arms' names, or their number.
    policy
        A name such as `"epsilon-greedy:epsilon=0.5"`, or a `Policy`. Left out, it is `auto`, or `contextual` where
        there are features.
    seed
        The same seed and rewards give the same choices. Left out, it is random.
    rewards
        `bernoulli` (0 or 1), `bounded` (from 0 to 1), `normal`, `poisson`, `exponential` or `categorical`.
    horizon
        The planned number of choices, for a policy that plans ahead.
    values
        Each arm's worth per unit of reward, such as its price.
    levels
        The outcomes of categorical rewards.
    noise
        The standard deviation of normal rewards, for the policies that do not learn it.
    features
        What is known of each arm, as a dict or a list of numbers and categories: by arm, or in the arms' order.

    Examples
    --------
    >>> bandit = Bandit(["a", "b"], "thompson", seed=0)
    >>> bandit.update("a", 1)
    >>> round(bandit.probabilities()["a"], 3)
    0.667
    """

    def __init__(
        self,
        arms: Iterable[Hashable] | int,
        policy: Policy | str | None = None,
        seed: int | None = None,
        *,
        rewards: Rewards = "bernoulli",
        horizon: int | None = None,
        values: PerArm | None = None,
        levels: Iterable[float] | None = None,
        noise: float = 1.0,
        features: AllFeatures | None = None,
    ) -> None:
        usual = DEFAULT_POLICY if features is None else DEFAULT_WITH_CONTEXT
        self.arms, self.policy = arm_names(arms), as_policy(usual if policy is None else policy)
        if features is not None and not self.policy.takes_features:
            raise InputError(
                f"{self.policy.name} has no use for the arms' features. Leave them out, or use contextual."
            )
        rows, self._arm_encoder = encode_arms(features, self.arms)
        problem = Problem(
            len(self.arms),
            reward_kind(rewards),
            None if horizon is None else whole_number("horizon", horizon, 1, LONGEST_HORIZON),
            number("noise", noise, 0, above=True),
            checked_levels(levels),
            checked_values(values, self.arms),
            arm_features=rows,
        )
        problem = replace(problem, regression=self.policy.regression(problem))
        self._positions = {name: position for position, name in enumerate(self.arms)}
        self._lock = threading.Lock()
        player = Player(self.policy, problem, secrets.randbits(63) if seed is None else whole_number("seed", seed))
        self._reader = Reader(player) if self.policy.contextual else None
        self._plain, self._fixed = player, why_fixed(player)
        # A plain policy's calls are atomic, and need no lock until the arms first change. Their parts are looked up
        # once, since a whole choice takes no longer than a few attribute reads.
        self._quick = self._reader is None
        self._address, self._choose, self._update = player.address, player.choose, player.update
        self._first = player  # Its memory must outlast any quick call that is under way when the arms change.

    @property
    def _player(self) -> Player:
        return self._reader.player if self._reader else self._plain

    def _with_context(self) -> Reader:
        if self._reader is None:
            raise InputError(f"{self.policy.name} takes no context. Leave it out, or use the policy contextual.")
        return self._reader

    def choose(self, context: Any = None, *, eligible: Iterable[Hashable] | None = None) -> Any:
        """Returns the arm to play next.

        `context` is for the policies that take one: a dict of numbers and categories, or a list of numbers.
        `eligible` lists the only arms that may be chosen this time.
        """
        if eligible is not None:
            return self.rank(1, context, eligible=eligible)[0]
        try:
            if context is None and self._quick:
                return self.arms[self._choose(self._address)]
            with self._lock:
                if context is not None or self._reader:
                    (self._reader or self._with_context()).show(context)
                player = self._player
                return self.arms[player.choose(player.address)]
        except IndexError:
            raise no_choice(self.policy) from None

    def rank(self, k: int, context: Any = None, *, eligible: Iterable[Hashable] | None = None) -> list[Any]:
        """Returns `k` distinct arms, for the best place first. Report each one's reward with its `position`."""
        return self._rank(k, context, eligible, weighed=False)[0]

    def rank_with_probabilities(
        self, k: int, context: Any = None, *, eligible: Iterable[Hashable] | None = None
    ) -> dict[Any, float]:
        """Ranks as `rank` does, and returns the arms in order, each with the probability that it had of its place.

        These are exact for `contextual`. Other policies estimate them from 200 to 100,000 trial rankings.
        """
        return dict(zip(*self._rank(k, context, eligible, weighed=True), strict=True))

    def _rank(self, k: int, context: Any, eligible: Any, weighed: bool) -> tuple[list[Any], list[float]]:
        with self._lock:
            k, among = self._prepare(k, context, eligible)
            if self._reader and (model := self._reader.regression):
                shown, chances = model.rank(self._player.context, k, among, self._reader.stream, weighed)
            else:
                trials = trials_for(len(self.arms if among is None else among), k) if weighed else 1
                ranked = self._player.rankings(k, among, trials)
                # The ranking that is shown counts among the trials, so no probability is zero.
                shown = ranked[0].tolist()
                chances = (ranked == ranked[0]).mean(axis=0).tolist() if weighed else []
            return [self.arms[position] for position in shown], chances

    def _prepare(self, k: int, context: Any, eligible: Any) -> tuple[int, np.ndarray | None]:
        """Checks a request for a ranking, and shows the policy its context. Returns `k` and the eligible positions."""
        self._require_freedom()
        k = k if type(k) is int and 0 < k <= LONGEST_RANKING else whole_number("k", k, 1, LONGEST_RANKING)
        among = None if eligible is None else eligible_positions(eligible, self._positions)
        if k > (size := len(self.arms if among is None else among)):
            raise InputError.about(
                "k", f"is {k:,}, but only {size:,} can be chosen. Ask for fewer, or allow more arms."
            )
        if context is not None or self._reader:
            self._with_context().show(context)
        return k, among

    def _require_freedom(self) -> None:
        if self._fixed:
            raise InputError(
                f"{self.policy.name} always chooses one among the same arms, since {self._fixed}. To rank arms, or to "
                "add, remove or exclude one, use another policy, such as auto, thompson or contextual."
            )

    def add_arm(self, arm: Hashable, *, features: Features | None = None, value: float | None = None) -> None:
        """Adds an arm after the others. Give its `features` and its `value` where they have those."""
        with self._lock:
            self._require_freedom()
            problem = self._player.problem
            if not isinstance(arm, Hashable) or arm in self._positions:
                raise InputError(f"Cannot add the arm {arm!r}. Give it a name that no other arm has.")
            if (value is None) != (problem.values is None):
                has = "Give it one, as the other arms have." if value is None else "The other arms have none."
                raise InputError.about("value", f"of {arm!r} is {value!r}. {has}")
            values = problem.values and (*problem.values, number("value", value, 0, 1e100, above=True))
            row, encoder = encode_arm(features, arm, self._arm_encoder)
            problem = replace(problem, arms=problem.arms + 1, values=values)
            if problem.regression:
                problem.regression.check_size(problem.arms, problem.features, 0 if row is None else len(row))
                problem.regression.add_arm(row)
            self._carry_on(problem, None)
            self._positions[arm], self.arms, self._arm_encoder = len(self.arms), (*self.arms, arm), encoder

    def remove_arm(self, arm: Hashable) -> None:
        """Removes an arm, and what only it had learnt. Its rewards are refused from then on.

        To set an arm aside for a while, or until its last rewards are in, leave it out of `eligible` instead.
        """
        with self._lock:
            self._require_freedom()
            if not isinstance(arm, Hashable) or arm not in self._positions:
                raise unknown_arm(arm, self.arms)
            problem, at = self._player.problem, self._positions[arm]
            values = problem.values and problem.values[:at] + problem.values[at + 1 :]
            problem = replace(problem, arms=problem.arms - 1, values=values)
            if problem.regression:
                problem.regression.remove_arm(at)
            self._carry_on(problem, at)
            self.arms = self.arms[:at] + self.arms[at + 1 :]
            self._positions = dict(zip(self.arms, range(len(self.arms)), strict=True))

    def _carry_on(self, problem: Problem, removed: int | None) -> None:
        self._quick = False
        player = self._player.carried_into(problem, removed)
        if self._reader:
            self._reader.take_on(player)
        else:
            self._plain = player

    def update(self, arm: Hashable, reward: float, context: Any = None, *, position: int | None = None) -> None:
        """Takes in the reward of an arm, which need not have come from `choose`.

        Report every outcome, zeros too, with the context of its choice. `position` is the arm's place in a ranking,
        from 0; `contextual` learns how much each place is worth, and other policies take all places as alike.
        """
        if position is not None and not (type(position) is int and 0 <= position < LONGEST_RANKING):
            position = whole_number("position", position, 0, LONGEST_RANKING - 1)
        try:
            if context is None and self._quick:
                if self._update(self._address, self._positions[arm], reward):
                    return
            else:
                with self._lock:
                    if self._learn(self._positions[arm], reward, context, position):
                        return
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        if not isinstance(arm, Hashable) or arm not in self._positions:
            raise unknown_arm(arm, self.arms)
        raise refused(self._player, reward)

    def _learn(self, arm: int, reward: float, context: Any, position: int | None) -> bool:
        if context is None and self._reader is None:
            return self._plain.update(self._plain.address, arm, reward)
        return (self._reader or self._with_context()).update(arm, reward, context, position)

    def probabilities(
        self,
        context: Any = None,
        *,
        count: int = 1,
        eligible: Iterable[Hashable] | None = None,
        k: int = 1,
        position: int = 0,
    ) -> dict[Any, float]:
        """Returns each arm's chance of being the next choice: exact, or else estimated from 100,000 trial choices.

        To split a batch of traffic, give its size as `count`: `auto` spreads a batch by turns, not by chance. With `k`
        and `position`, they are the chances of that place in the next ranking.
        """
        with self._lock:
            k, among = (1, None) if k == 1 and eligible is None else self._prepare(k, context, eligible)
            position = whole_number("position", position, 0, k - 1)
            if context is not None:
                self._with_context()
            if self._reader and (self._reader.regression or (k == 1 and among is None)):
                chances = self._reader.chances(self._reader.features(context), among, k, position)[0]
            elif position:
                chances = self._chances_of_place(position, k, among)
            else:
                chances = self._chances_of_choice(count, among)
            return dict(zip(self.arms, chances.tolist(), strict=True))

    def _chances_of_place(self, position: int, k: int, among: np.ndarray | None) -> np.ndarray:
        trials = trials_for(len(self.arms if among is None else among), k)
        ranked = self._player.rankings(k, among, trials, in_earnest=False)
        return np.bincount(ranked[:, position], minlength=len(self.arms)) / trials

    def _chances_of_choice(self, count: int, among: np.ndarray | None) -> np.ndarray:
        count = whole_number("count", count, 1, LONGEST_HORIZON)
        if among is None:
            return self._player.shares(count, None)
        chances = np.zeros(len(self.arms))
        chances[among] = 1.0 if len(among) == 1 else self._player.shares(count, among)
        return chances

    def predict(self, context: Any = None) -> dict[Any, Prediction]:
        """Returns each arm's `mean` reward in this context, and the standard deviation `sd` of that estimate."""
        with self._lock:
            reader = self._with_context()
            means, spreads = reader.model().estimates(reader.features(context))
            found = zip(self.arms, means[0].tolist(), spreads[0].tolist(), strict=True)
        return {arm: {"mean": mean, "sd": spread} for arm, mean, spread in found}

    def choose_many(self, count: int | Iterable[Any] | None = None, contexts: Any = None) -> list[Any]:
        """Returns `count` choices, or one for each context, as calls of `choose` with no reward in between would.

        Contexts come as a list, a 2-D array, a data frame or a dict of columns.
        """
        if contexts is None and hasattr(count, "__iter__") and not isinstance(count, str):
            count, contexts = None, count
        with self._lock:
            if contexts is None and not (self._reader and self._reader.needs_context):
                positions = self._player.choose_many(whole_number("count", count, 0, LARGEST_BATCH))
            elif count is not None and contexts is not None:
                raise InputError("Give choose_many a count or the contexts, not both.")
            else:
                chunks = self._with_context().features_of_many(contexts)
                chosen = [self._player.choose_many(len(features), features) for features in chunks]
                positions = np.concatenate([np.zeros(0, int), *chosen])
            return np.fromiter(self.arms, object, len(self.arms))[positions].tolist()

    def probabilities_many(self, contexts: Any) -> np.ndarray:
        """Returns the probabilities for many contexts, with a row for each and a column for each of `arms`."""
        with self._lock:
            reader = self._with_context()
            return np.vstack([np.zeros((0, len(self.arms))), *map(reader.chances, reader.features_of_many(contexts))])

    def update_many(
        self,
        arms: Iterable[Hashable],
        rewards: Iterable[float],
        contexts: Any = None,
        *,
        positions: ArrayLike | None = None,
    ) -> None:
        """Takes in many rewards, as `update` would in turn. If one row is bad, none is taken."""
        with self._lock:
            played, numbers = checked_rewards(arms, rewards, self._positions)
            places = checked_places(positions, len(played))
            self._take(played, numbers, contexts, places, "at position {}".format)

    def _take(
        self,
        played: np.ndarray,
        rewards: np.ndarray,
        contexts: Any,
        places: np.ndarray | None,
        where: Callable[[int], str],
    ) -> None:
        """`where` says where the caller can find a row whose reward is refused."""
        if (row := self._player.first_refused(rewards)) >= 0:
            raise refused(self._player, float(rewards[row]), f" {where(row)}")
        if contexts is not None or self._reader:
            self._with_context().update_many(played, rewards, contexts, places)
        else:
            self._player.update_many(played, rewards, None)

    @classmethod
    def from_history(
        cls,
        data: object,
        policy: Policy | str | None = None,
        seed: int | None = None,
        *,
        context: Iterable[str] | None = None,
        arm: str | None = None,
        reward: str | None = None,
        arms: Iterable[Hashable] | None = None,
        **settings: "Unpack[HistoryOptions]",
    ) -> Self:
        """Makes a bandit that has learnt from a data frame or file with a row for each past decision.

        `context`, `arm` and `reward` name its columns; the last two are found if they have usual names. `arms` may add
        some that the table lacks. `settings` are those of `Bandit`, and the options that say how to read a table:
        `where`, `exclude`, `blank`, `unit`, `aggregate` and so on.

        A column that `reward` names is taken as a good, and a Vowpal Wabbit cost has its sign turned. Rewards other
        than 0 or 1 are taken as `normal`. A visitor who keeps to one arm counts once, unless `unit="none"`. In an
        export, pending conversions count as zero, and paused and retired arms are left out unless `arms` names them.
        """
        from armwise.bandit.history import read_history
        from armwise.tables.options import LogReading

        own: dict[str, Any] = dict(settings)
        reading = {name: own.pop(name) for name in LogReading.__annotations__ if name in own}
        past = read_history(data, None if arms is None else arm_names(arms), context, arm=arm, reward=reward, **reading)
        is_described = past.contexts is not None or own.get("features") is not None
        policy = as_policy(policy or (DEFAULT_WITH_CONTEXT if is_described else DEFAULT_POLICY))
        if policy.contextual and not is_described:
            raise InputError(
                f"Name the columns that {policy.name} may use, as context=[...]. The table has {past.table.columns}."
            )
        bandit = cls(past.arms, policy, seed, **past.settings() | own)
        bandit._take(past.positions, past.rewards, past.contexts, None, lambda row: f"in {past.table.place(row)}")
        return bandit

    def absorb(self, count: Sums, total: Sums, squares: Sums | None = None) -> None:
        """Takes in earlier results as each arm's number of rewards, their sum, and the sum of their squares.

        Each is a list, dict or series by arm, or a table with a row for each period. `squares` is needed for normal
        rewards. Without it, Poisson counts are taken to vary as much as their mean.
        """
        if self._reader and self._reader.needs_context:
            raise InputError("Sums do not say which contexts were seen. Give each decision to update_many.")
        with self._lock:
            sums = checked_sums(self._player, *(in_order_of(self.arms, each) for each in (count, total, squares)))
            for period in zip(*sums, strict=True):
                self._player.absorb(*period)

    def statistics(self) -> dict[Any, ArmStatistics]:
        """Returns each arm's `pulls`, `total` and `mean`, as far as the policy remembers them."""
        with self._lock:
            state = self._player.state()
            sums = zip(self.arms, state["arm.pulls"].tolist(), state["arm.total"].tolist(), strict=True)
        return {
            arm: {"pulls": pulls, "total": total, "mean": total / pulls if pulls else None}
            for arm, pulls, total in sums
        }

    def to_dict(self) -> dict[str, Any]:
        """Returns the whole state, with the random stream, as plain JSON values."""
        with self._lock:
            encoder = self._reader.encoder if self._reader else None
            return files.describe(self.arms, self._player, encoder=encoder, arm_encoder=self._arm_encoder)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], *, policy: Policy | None = None, seed: int | None = None) -> Self:
        """Makes a bandit from what `to_dict` returned. It goes on exactly as the original would.

        Give each of several copies its own `seed`, or they choose alike.
        """
        arms, policy_text, settings = files.settings(stored)
        bandit = cls(arms, policy or policy_text, seed, **settings)
        if bandit._reader:
            bandit._reader.adopt([], files.encoder(stored))
        if model := bandit._player.problem.regression:
            files.restore_model(stored, model)
            bandit._carry_on(bandit._player.problem, None)
            bandit._arm_encoder = files.encoder(stored, "arm_encoder") if "arm_encoder" in stored else None
        files.restore(stored, bandit._player, keep_stream=seed is not None)
        return bandit

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the whole state to a JSON file, which it replaces whole or not at all.

        The file has a `format` and a `version`, the `arms` (text, numbers or tuples of those), the `policy`, its
        `settings` and its `state`. With contexts, its `encoder` can hold visitors' values as text, and the state of
        `contextual` holds every context until it has 2,048 rewards, and up to 112 of them for good.
        """
        files.write(path, self.to_dict())

    @classmethod
    def load(cls, path: str | PathLike[str], *, policy: Policy | None = None, seed: int | None = None) -> Self:
        """Reads the bandit that `save` wrote. The options are those of `from_dict`."""
        return cls.from_dict(files.read(path), policy=policy, seed=seed)

    def __reduce__(self) -> tuple[Any, ...]:
        return _revived, (self.to_dict(), self.policy)

    def __repr__(self) -> str:
        return f"Bandit({list(self.arms)!r}, {str(self.policy)!r})"


def _revived(stored: Mapping[str, Any], policy: Policy) -> Bandit:
    return Bandit.from_dict(stored, policy=policy)
