"""The policy under evaluation, as its probabilities for the log's rows."""

import copy
import csv
import re
from dataclasses import dataclass, replace
from itertools import compress
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from armwise.arms import ROUNDED_SHARES, ArmNames, parse_numbers, per_arm
from armwise.errors import InputError, suggestion
from armwise.evaluation.arm_columns import as_logged, columns_by_arm
from armwise.evaluation.log import Array, Log, Shares
from armwise.evaluation.order import TimeColumn, in_time_order
from armwise.models.context_tables import keys_of
from armwise.models.contexts import category
from armwise.naming import mention
from armwise.report.numbers import percent
from armwise.tables.columns import names

if TYPE_CHECKING:
    from armwise.evaluation.replay import Replay

Kind = Literal["equal", "always", "ranking", "shares", "column", "choice", "bandit", "policy"]


@dataclass(frozen=True)
class TargetSpec:
    kind: Kind
    detail: Any = None

    def columns(self, kind: Kind) -> list[str]:
        return [self.detail] if self.kind == kind else []


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    log: Log  # With any arms that only the target plays.
    probability: Array  # With which the target plays each row's logged arm.
    shares: Shares | None  # None where only `probability` is known.
    replay: "Replay | None" = None

    @property
    def mean_shares(self) -> Array | None:
        """Each arm's share of all rows."""
        return None if self.shares is None else np.asarray(self.shares.sum(axis=0)).ravel() / self.shares.shape[0]


def parse_policy(policy: Any) -> TargetSpec:
    """What kind of target is meant, as far as can be told without the log."""
    if isinstance(policy, list | tuple | np.ndarray) or hasattr(policy, "items"):
        return TargetSpec("shares", policy)
    if not isinstance(policy, str):
        if hasattr(policy, "probabilities_many"):
            return TargetSpec("bandit", policy)
        return TargetSpec("equal") if getattr(policy, "name", None) == "equal" else TargetSpec("policy", policy)
    word, colon, rest = (part.strip() for part in policy.partition(":"))
    kinds: dict[str, Kind] = {"always": "always", "ranking": "ranking", "column": "column", "choice": "choice"}
    if colon and word.lower() in kinds:
        if not rest:
            raise InputError.about(
                "policy", f"{policy} needs a name after the colon, such as always:B or column:target."
            )
        return TargetSpec(kinds[word.lower()], rest)
    if policy.strip().lower() in ("equal", "uniform"):
        return TargetSpec("equal")
    if ("=" in word) or re.fullmatch(r"[\d.%/ ]+(,[\d.%/ ]+)+", policy):
        return TargetSpec("shares", policy)
    return TargetSpec("policy", policy)


def target_for(spec: TargetSpec, log: Log, time: TimeColumn, seed: int) -> Target:
    if spec.kind == "equal" and log.stock and (log.stock.among != len(log.arms)).any():
        return Target("equal", log, 1 / log.stock.among, None)
    if spec.kind == "ranking":
        return _from_ranking(spec.detail, log)
    if spec.kind == "equal":
        return _with_shares("equal", log, np.full((1, len(log.arms)), 1 / len(log.arms)))
    if spec.kind in ("always", "shares"):
        return _fixed({spec.detail: 1} if spec.kind == "always" else spec.detail, log)
    if spec.kind == "column":
        return _from_probabilities(spec.detail, log)
    if spec.kind == "choice":
        return _from_choices(spec.detail, log)
    if spec.kind == "bandit":
        return _from_bandit(spec.detail, log)
    return _from_policy(spec.detail, log, time, seed)


def _with_shares(name: str, log: Log, shares: Shares) -> Target:
    if log.eligible is not None and log.arm_probabilities is not None:
        allowed = (shares if isinstance(shares, np.ndarray) else shares.toarray()) * log.eligible
        kept = allowed.sum(axis=1, keepdims=True)
        shares = np.divide(allowed, kept, out=log.arm_probabilities.copy(), where=kept > 0)
        stranded = names.counted(int((kept == 0).sum()), "row")
        rest = "" if kept.all() else f" In {stranded} where none of its arms was, it does as the log did."
        log.table.note(f"The target chooses among the arms that were eligible for each row.{rest}")
    return Target(name, log, shares[np.arange(len(log)) if shares.shape[0] > 1 else 0, log.arm], shares)


def _with_choices(name: str, log: Log, choices: np.ndarray) -> Target:
    """`choices` is `[run, row]`, and the runs are averaged."""
    from scipy.sparse import csr_array

    runs, rows = choices.shape
    parts = (np.full(choices.size, 1 / runs), choices.T.ravel(), np.arange(rows + 1) * runs)
    shares = csr_array(parts, (rows, len(log.arms)))
    return _with_shares(name, log, shares.toarray() if len(log.arms) <= 2 * runs else shares)


def _fixed(given: Any, log: Log) -> Target:
    if isinstance(given, np.ndarray | list) and len(given) == len(log) != len(log.arms):
        raise InputError("Add a target that differs by row to the log, and name it as 'column:COL' or 'choice:COL'.")
    numbers = parse_numbers("policy", given)
    if isinstance(numbers, list):
        numbers = dict(zip(log.arms, per_arm("policy", numbers, log.arms), strict=True))
    stated = dict(zip(as_logged(numbers, log.arms), numbers.values(), strict=True))
    if len(stated) < len(numbers):
        raise InputError.about("policy", "names one arm twice. Give each arm one share.")
    total = sum(stated.values())
    if not stated or min(stated.values()) < 0 or abs(total - 1) > ROUNDED_SHARES:
        raise InputError(
            f"The shares in {mention('policy')} must be at least 0 and add up to 1; they add up to {total:.6g}."
        )
    used = {arm: share / total for arm, share in stated.items() if share}
    for unknown in sorted({*used} - {*log.arms})[:3]:
        log.table.note(f"The log has no arm {unknown!r}. {suggestion(unknown, log.arms)}")
    log = log.with_arms(list(used))
    parts = [f"{arm} {percent(share).replace('.0%', '%')}" for arm, share in used.items()]
    mixed = ", ".join(parts) if len(used) < 7 else "fixed shares"
    name = f"always {next(iter(used))}" if len(used) == 1 else mixed
    return _with_shares(name, log, np.array([[used.get(arm, 0.0) for arm in log.arms]]))


def _from_ranking(given: str, log: Log) -> Target:
    arms, places = as_logged(map(str.strip, next(csv.reader([given], skipinitialspace=True))), log.arms), log.place
    if len(arms) != places.max() + 1 or len({*arms}) < len(arms):
        raise InputError.about(
            "policy", f"must name a different arm for each of the log's {names.counted(places.max() + 1, 'position')}."
        )
    log = log.with_arms(arms)
    return _with_choices(f"ranking {', '.join(arms)}", log, _positions(log, arms)[places][None])


def _from_probabilities(given: str, log: Log) -> Target:
    table = log.table
    every = columns_by_arm(table, given, log.arms)
    columns = list(every.values()) or [str(table.column(given))]
    if not table.is_numeric(columns[0]):
        raise InputError(f"{columns[0]!r} holds no probabilities. If it names the target's arm, use choice:{given}.")
    probabilities = table.matrix(columns)
    for row, place in np.argwhere((probabilities < 0) | (probabilities > 1))[:1]:
        problem = f"{columns[place]!r} is {probabilities[row, place]:.6g}, but a probability lies in [0, 1]."
        raise table.error(row, f"{problem} If the column names the target's arm, use choice:{given}.")
    if not every:
        return Target(f"column {columns[0]}", log, probabilities[:, 0], None)
    totals = probabilities.sum(axis=1)
    for row in np.flatnonzero(abs(totals - 1) > ROUNDED_SHARES)[:1]:
        raise table.error(row, f"{names.listed(columns)} add up to {totals[row]:.6g}. They must make 1.")
    log = log.with_arms(list(every))
    shares = np.zeros((len(log), len(log.arms)))
    shares[:, _positions(log, list(every))] = probabilities / totals[:, None]
    return _with_shares(f"columns {given}", log, shares)


def _positions(log: Log, arms: list[str]) -> np.ndarray:
    place = {arm: position for position, arm in enumerate(log.arms)}
    return np.array([place[arm] for arm in arms], np.int32)


def _from_choices(given: str, log: Log) -> Target:
    column = str(log.table.column(given))
    labels, codes = log.table.labels(column)
    if (codes < 0).any():
        raise log.table.error(int(codes.argmin()), f"{column!r} is blank. Give the target's arm for every row.")
    chosen = as_logged(labels, log.arms)
    log = log.with_arms(chosen)
    return _with_choices(f"choice {column}", log, _positions(log, chosen)[codes][None])


def _from_bandit(bandit: Any, log: Log) -> Target:
    """The bandit as it stands. It learns nothing from the log, and is left as it was."""
    arms = as_logged(bandit.arms, log.arms)
    name = f"trained {bandit.policy}"
    listed = log.position is not None or bool(log.stock and log.stock.turns)
    encoder = bandit.to_dict().get("encoder", {}) if bandit.policy.contextual else {}
    if not bandit.policy.contextual or (bandit.policy.takes_features and encoder.get("shape") is None):
        if listed:
            return _from_lists(name, bandit, log.with_arms(arms), None)
        return replace(_fixed(dict(zip(arms, bandit.probabilities().values(), strict=True)), log), name=name)
    if log.contexts is None:
        raise InputError(
            f"{bandit.policy.name} chooses by context. Name the log's columns for it with {mention('context')}."
        )
    log = log.with_arms(arms)
    contexts: Any = log.contexts
    if encoder.get("shape") == "named":
        _check_keys([*encoder["numbers"], *encoder["levels"]], log)
    elif isinstance(encoder.get("shape"), int) and not isinstance(contexts, list):
        # It was trained on arrays, so it knows the columns by position.
        by_place = {str(at): cells for at, cells in enumerate(contexts.by_key.values())}
        contexts = replace(contexts, by_key=by_place, named=False)
    if listed:
        return _from_lists(name, bandit, log, contexts if isinstance(contexts, list) else contexts.records())
    shares = np.zeros((len(log), len(log.arms)))
    shares[:, _positions(log, arms)] = bandit.probabilities_many(contexts)
    return _with_shares(name, log, shares)


def _from_lists(name: str, bandit: Any, log: Log, contexts: list[Any] | None) -> Target:
    """A copy of the bandit draws a list of each row's stock, and the arm in that row's position is its choice."""
    bandit, length = copy.deepcopy(bandit), int(log.place.max()) + 1
    if len(bandit.arms) < length:
        raise InputError(f"The log's lists have {length} places, and the bandit has fewer arms. Add arms to it.")
    own = dict(zip(bandit.arms, _positions(log, as_logged(bandit.arms, log.arms)).tolist(), strict=True))
    choices, held = np.empty((1, len(log)), np.int32), np.array([*own.values()])
    whole = [(np.arange(len(log)), np.ones(len(log.arms), bool))]
    for rows, stocked in log.stock.by_period(len(log.arms)) if log.stock else whole:
        # With too few in stock it picks others, which the overlap reports.
        some = list(compress(own, stocked[held].tolist()))
        eligible = some if log.place[rows].max() < len(some) < len(own) else None
        places = min(length, len(eligible or own))
        for row in rows.tolist():
            shown = bandit.rank(places, contexts[row] if contexts else None, eligible=eligible)
            choices[0, row] = own[shown[log.place[row]]]
    return _with_choices(name, log, choices)


def _check_keys(used: list[str], log: Log) -> None:
    """A bandit takes a key that it is not given as unknown, and would then be another policy than the one meant."""
    given = {*map(category, keys_of(log.contexts))}
    missing = list(dict.fromkeys(key for key in used if category(key) not in given))
    if missing and (len(missing) == len({*used}) or names.named(log.table.columns, missing)):
        raise InputError(
            f"The bandit chooses by {names.listed(missing)}, which the context lacks. Name the log's columns for them "
            f"with {mention('context')}, spelt as in training."
        )
    if missing:
        log.table.note(f"The log lacks {names.listed(missing)}, so the bandit chose as if that were unknown.")


def _from_policy(given: Any, log: Log, time: TimeColumn, seed: int) -> Target:
    from armwise.evaluation.replay import replay
    from armwise.policies import as_policy
    from armwise.policies.contract.policy import registry

    if isinstance(given, str | Real):
        if re.sub("[ _]", "-", str(given).partition(":")[0].strip().lower()) not in registry:
            if ArmNames(log.arms).find(str(given)) is not None:
                return _fixed({given: 1}, log)
            raise InputError(
                f"{given!r} is neither a policy nor an arm of the log. {suggestion(given, [*log.arms[:9], *registry])} "
                "Other targets are written always:ARM, A=0.7,B=0.3, column:COL or choice:COL."
            )
        if given in log.arms:
            raise InputError(f"{given!r} is both a policy and an arm. Write {given}: or always:{given}.")
    policy, log = as_policy(given), in_time_order(log, time, seed)
    if log.position is not None:
        log.table.note("The policy was replayed one row at a time, so it may repeat an arm within a list.")
    played = replay(policy, log, seed)
    return replace(_with_choices(str(policy), log, played.choices), replay=played)
