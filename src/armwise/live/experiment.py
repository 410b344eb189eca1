"""`Experiment`: a bandit or A/B test whose decisions and rewards are kept on disk."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from armwise.arms import PerArm, per_arm
from armwise.choices import Goal, Metric
from armwise.durations import Duration
from armwise.errors import InputError
from armwise.live.allocation.allocators import allocator_for
from armwise.live.checks import experiment_name
from armwise.live.definition import define, with_enrolment, with_safeguards
from armwise.live.errors import ConflictError
from armwise.live.managing import Managing
from armwise.live.metrics import MetricOptions
from armwise.live.serving import Serving
from armwise.live.settings import ALPHA, HOLDBACK, Features, Settings, timestamp
from armwise.live.store.counts import read_counts
from armwise.live.store.database import Location
from armwise.live.store.ledger import Ledger
from armwise.live.store.store import Store

if TYPE_CHECKING:
    from armwise.live.status.result import Status
    from armwise.policies import Policy


class Experiment(Serving, Managing):
    """An `Experiment` is a live bandit or A/B test whose decisions and rewards are kept on disk.

    A call that returns is on disk. One that raises `StoreUnavailableError` is safe to repeat.

    Get one from `create` or `open`. Threads can share it, and any number of processes can open the same one.

    >>> with Experiment.create("armwise.db", "checkout", ["old", "new"]) as experiment:
    ...     decision = experiment.decide("visitor-17")
    ...     experiment.reward(decision).counted, experiment.decide("visitor-17").arm == decision.arm
    (True, True)
    """

    def __init__(self, store: Store, name: str, owns_store: bool) -> None:
        self.store, self.name, self._owns_store = store, name, owns_store
        self.is_new = False
        """Whether the `create` that returned this handle made the experiment."""

    @classmethod
    def create(
        cls,
        store: Store | Location,
        name: str,
        arms: Iterable[object],
        *,
        goal: Goal | None = None,
        shares: PerArm | None = None,
        policy: "str | Policy | None" = None,
        horizon: int | None = None,
        metric: Metric = "conversion",
        window: Duration = "1d",
        values: PerArm | None = None,
        minimize: bool | None = None,
        control: object = None,
        margin: float = 0.01,
        min_duration: Duration = "7d",
        floor: float | str | None = None,
        holdback: float | str = HOLDBACK,
        metrics: Mapping[str, MetricOptions | Metric] | None = None,
        covariate: str | Sequence[str] | None = None,
        segment: str | Sequence[str] | None = None,
        effect: float | str | None = None,
        size: int | None = None,
        alpha: float = ALPHA,
        traffic: float | str = 1.0,
        sticky: Duration | None = None,
        features: Mapping[Any, Features] | Sequence[Features] | None = None,
    ) -> Self:
        """Creates the experiment, or opens it if it exists with this definition. Another definition is refused.

        Parameters
        ----------
        store
            A SQLite file's path, a `postgresql://` URL, or an open `Store`.
        goal
            `earn` sends most units to the likely best arm; `learn` reaches a verdict sooner; `track` gives no
            verdict, and earns the most for ever while the means move and arms come and go. The default is `earn`, or
            `learn` where an end is planned.
        shares, policy
            Instead of a goal: a fixed split, or any of the simulator's policies.
        horizon
            The planned number of units, for a policy that needs it.
        metric
            `conversion` (0 or 1), `revenue`, `rating` or `cost`.
        window
            How long after its decision a reward counts: seconds, a `timedelta`, or text with a unit, such as `"7d"`.
        values
            Each arm's worth per conversion, as in pricing.
        minimize
            Whether less is better; by default only for `cost`.
        control, margin
            The arm that lifts are measured against (the first), and the relative difference that does not matter.
        min_duration
            No arm is dropped and no verdict is given on less than this much time. `0` turns that off.
        floor
            The part of the traffic that the contenders share equally: 30% under a goal or a policy that chooses by
            context, 5% under any other named policy, and 2% where `contextual` ranks. `track` needs none.
        holdback
            The part of the new units that dropped arms share, so that they can come back.
        metrics
            Further metrics by name, as in `{"refunded": {"kind": "conversion", "guardrail": "+10%"}}`. A name such as
            `refunded/reward` is a ratio, in which `reward` is the primary metric. An arm that is shown to breach a
            guardrail is paused.
        covariate, segment
            Keys of the `context` that `decide` is given: numbers from before the test, which reduce the noise, and
            categories, each of which gets its own lift.
        effect, size
            A planned end: the smallest relative lift worth shipping, or the number of units in all, or both.
        alpha
            The two-sided chance of a false finding.
        traffic
            The part of the units that take part at first. The others get the control. `set_traffic` changes it later.
        sticky
            How long a unit keeps its arm, after which a visit is a new decision. The default is `"forever"`, or
            the window under the goal `track`.
        features
            A dict or a list for each arm, by name or in order. The policy is then `contextual`, which shares what it
            learns between arms that are alike, takes up to 10,000 of them, and can `rank`.
        """
        experiment_name(name)
        if features is not None and policy is None:
            if goal not in (None, "earn") or shares is not None:
                raise InputError.about("features", "are for the policy contextual, which takes no goal or shares.")
            policy = "contextual"
        if goal is None:  # A planned size assumes the split that ends the test soonest.
            planned = effect is not None or size is not None
            goal = "learn" if planned and shares is None and policy is None else "earn"
        settings = define(arms, goal, shares, policy, horizon, metric, window, values, minimize, control, margin)
        settings = with_enrolment(with_safeguards(settings, min_duration, floor, holdback), traffic, sticky)
        if policy is not None:
            from armwise.live.allocation.policy import with_policy

            settings = with_policy(settings, policy)
        if features is not None:
            from armwise.live.stock import with_features

            settings = with_features(settings, features)
        if policy is not None or settings.tracks:
            allocator_for(settings).rehearse()
        if any(option is not None for option in (metrics, covariate, segment, effect, size)) or alpha != ALPHA:
            from armwise.live.measures import with_end, with_measures

            settings = with_end(with_measures(settings, metrics, covariate, segment), effect, size, alpha)
        try:
            return cls._attach(store, name, settings)
        except ConflictError:
            if values is None or isinstance(values, Iterator):
                raise
        # A store of version 1 holds the values in the order given, even where the arms are named after them.
        listed_values = zip(settings.arms, per_arm("values", values, settings.names), strict=True)
        as_listed = tuple(replace(arm, value=value) for arm, value in listed_values)
        return cls._attach(store, name, replace(settings, arms=as_listed))

    @classmethod
    def open(cls, store: Store | Location, name: str) -> Self:
        """Opens an experiment that the store already holds."""
        return cls._attach(store, name, None)

    @classmethod
    def _attach(cls, store: Store | Location, name: str, settings: Settings | None) -> Self:
        opened = store if isinstance(store, Store) else Store(store, create=settings is not None)
        experiment = cls(opened, name, owns_store=opened is not store)
        try:
            if settings is None:
                opened.read(name, lambda _: None)
            else:
                experiment.is_new = opened.define(name, settings)
        except BaseException:
            experiment.close()
            raise
        return experiment

    def describe(self) -> dict[str, Any]:
        """Returns the definition and the arms' states, without the cost of an analysis."""

        def described(ledger: Ledger) -> dict[str, Any]:
            created = timestamp(ledger.created)
            decisions = ledger.decisions - read_counts(ledger.connection, ledger.id)["withdrawn"]
            return {"name": self.name, **ledger.settings.to_dict(), "decisions": decisions, "created": created}

        return self.store.read(self.name, described)

    def status(self) -> "Status":
        """Returns the verdict, each arm's results and share, and the counts of decisions and rewards."""
        from armwise.live.status.result import read_status
        from armwise.live.store.history import History

        settings = self.store.read(self.name, lambda ledger: ledger.settings)
        if settings.ranks:
            from armwise.live.status.ranking import read_ranking

            allocator_for(settings).warm_up()
            return self.store.read(self.name, read_ranking)
        if settings.tracks:
            from armwise.live.allocation.follower import rehearse
            from armwise.live.status.tracking import read_tracking

            rehearse()  # Compiling must not hold the store's reader.
            return self.store.read(self.name, read_tracking)
        history = self.store.read(self.name, History)
        if not history.settings.contextual:
            return read_status(self.store, history)
        from armwise.live.status.contextual import read_contextual

        status = self.store.read(self.name, read_contextual)
        status.history.blocks  # noqa: B018  # The sums are read now, while the store is surely open.
        return status

    def export(self, path: str | PathLike[str], *, excel: bool = False) -> int:
        """Writes a row for each unit to a `.csv` or `.parquet` file that `analyze` and `evaluate` read.

        With `excel`, a CSV file starts with the byte-order mark that Excel needs to show accents rightly. Returns the
        number of rows.
        """
        from armwise.live.export import export

        return export(self.store, self.name, path, excel)

    def close(self) -> None:
        """Closes the store, unless it was passed in already open."""
        if self._owns_store:
            self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Experiment {self.name!r} in {self.store.label}>"
