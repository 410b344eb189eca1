"""Rows that are not arms of the test: holdouts, visitors outside it, and totals."""

import re
from collections.abc import Callable

import numpy as np

from armwise.arms import ArmNames
from armwise.errors import Choice, Question
from armwise.tables.aggregate.cells import added
from armwise.tables.aggregate.rows import Rows
from armwise.tables.columns.names import PROBABILITY, listed, named
from armwise.tables.columns.roles import Roles, counts_people
from armwise.tables.options import Options, each_of, is_none
from armwise.tables.values.numbers import Floats

# A database writes these for no value, but a team may also call its control so.
NULLS = frozenset({"null", "nan", "na", "n/a", "<na>", "(empty)"})
_OUTSIDE = re.compile(r"false|none|undefined|unknown|off|excluded|ineligible|\(?other\)?|not[ _-].*", re.I)
_ASIDE = re.compile(r"(?<![a-z])(hold[ _-]?(out|back)|held[ _-]?out|remainder)(?![a-z])|\Wwinner\W*$", re.I)
_CONTROL = re.compile(r"(?<![a-z])(control|ctrl|baseline|placebo|original)(?![a-z])", re.I)
_SMALLEST_ARM = 0.2  # As a share of the next smallest. Fewer rows with no arm are strays.
_FEWEST_BLANK = 20
_ODD_SIZE, _EVEN_SIZE, _FEWEST_TO_COMPARE = 2.5, 1.1, 200


def name_blank_arm(rows: Rows, column: str, options: Options) -> None:
    """pandas reads an arm called `None` or `null` as blank. Where no other arm is the control, it may be this one."""
    cells, labels = rows.table.frame[column], rows.labels["arm"]
    if not (cells.null_count() and labels) or options.by or any(map(_CONTROL.search, labels)):
        return
    blank = cells.is_null().to_numpy()
    usual = rows.table.count(rows["arm"] >= 0) / len(labels)
    if rows.table.count(blank) >= max(usual / 2, _FEWEST_BLANK):
        rows.label("arm", [*labels, "(empty)"], np.where(blank, len(labels), rows["arm"]).astype(np.int32))


def exclude(rows: Rows, options: Options) -> None:
    """Leaves out the arms that the user named."""
    if excluded := excluded_arms(rows, options)[0]:
        shown = listed((rows.labels["arm"][at] for at in excluded), "or")
        rows.leave_out(np.isin(rows["arm"], excluded), f"the arm is {shown}, as asked")


def unreported(rows: Rows, options: Options) -> list[str]:
    """The labels whose absence from the result needs no remark."""
    labels = rows.labels["arm"]
    return [labels[at] for at in excluded_arms(rows, options)[0]] + [
        name for name in labels if name.casefold() in NULLS
    ]


def excluded_arms(rows: Rows, options: Options) -> tuple[list[int], bool]:
    """The positions of the arms to leave out, and whether the user said that all the others are arms."""
    arms, found, others_stay = ArmNames(rows.labels["arm"]), [], False
    for given in each_of(options.exclude):
        for name in [given] if arms.find(given) is not None else given.split(","):
            if not name.strip() or (is_none(name.strip()) and name.strip() not in arms.arms):
                others_stay = True
            else:
                found.append(arms.position(name.strip(), "exclude"))
    return found, others_stay


def settle(rows: Rows, options: Options, *, planned_split: bool, people: bool = False) -> None:
    """Asks about labels that may be no arm. Sizes count as evidence only under a `planned_split`, not a bandit's.

    Where trials are not `people`, a platform sets the sizes, and they count only beside a control.
    """
    labels = rows.labels["arm"]
    sizes = added(rows["arm"], rows.weights, len(labels))
    totals = added(rows["arm"], rows["reward"], len(labels)) if "count" in rows.values else None
    arms = ArmNames(labels)
    vouched = {arms.find(name) for name in options.known_arms}
    nulls = [at for at, label in enumerate(labels) if label.casefold() in NULLS and at not in vouched]
    real = np.delete(sizes, nulls)[np.delete(sizes, nulls) > 0]
    for at in nulls if len(real) else ():
        rolled_up = totals is not None and len(real) > 1 and sizes[at] == real.sum()
        if rolled_up or sizes[at] < _SMALLEST_ARM * real.min():
            rows.leave_out(rows["arm"] == at, "no arm is named")
            sizes[at] = 0
    excluded, others_stay = excluded_arms(rows, options)
    if others_stay or np.count_nonzero(sizes) < 3:
        return  # Of two labels, both must be arms.
    suspects = _reasons_to_exclude(labels, sizes, totals, people, lambda at: planned_split and _is_steady(rows, at))
    if suspects := {at: doubt for at, doubt in suspects.items() if at not in vouched}:
        before = [labels[at] for at in excluded]
        reasons = ", and ".join(f"{labels[at]!r} {doubt}" for at, doubt in suspects.items())
        they = "they are" if len(suspects) > 1 else "it is"
        raise Question(
            f"In {rows.table.name}, {reasons}.",
            Choice("exclude", ",".join([*before, *(labels[at] for at in suspects)]), f"if {they} outside this test"),
            Choice("exclude", ",".join([*before, "" if "none" in labels else "none"]), f"if {they} part of it"),
        )


def settle_arms(rows: Rows, roles: Roles, options: Options) -> None:
    """As `settle`, for an experiment's results."""
    steady = not (roles.by or named(rows.table.columns, PROBABILITY))
    settle(rows, options, planned_split=steady, people=counts_people(roles))


def _named_as_no_arm(label: str) -> bool:
    return bool(label.casefold() in NULLS or _OUTSIDE.fullmatch(label) or _ASIDE.search(label))


def _totals(labels: list[str], sizes: Floats, totals: Floats | None) -> list[int]:
    """The arms that equal the sum of all the others. A control with half of the traffic does so by design."""
    if totals is None:
        return []
    equal = (2 * sizes == sizes.sum()) & np.isclose(2 * totals, totals[sizes > 0].sum()) & (totals > 0)
    return [at for at in np.flatnonzero(equal).tolist() if not _CONTROL.search(labels[at])]


def _reasons_to_exclude(
    labels: list[str], sizes: Floats, totals: Floats | None, people: bool, steady: Callable[[int], bool]
) -> dict[int, str]:
    """For each doubtful arm, what it may be instead."""
    suspects = dict.fromkeys(_totals(labels, sizes, totals), "equals the sum of the other rows")
    present = [at for at in np.flatnonzero(sizes).tolist() if at not in suspects]
    controls = [at for at in present if _CONTROL.search(labels[at]) and not _ASIDE.search(labels[at])]
    lettered = sum(len(labels[at]) > 1 for at in present) == 1
    for at in present if len(present) > 2 else ():
        label, suspect = labels[at], _named_as_no_arm(labels[at])
        if not suspect and len(present) > 12:
            continue
        others = sizes[[other for other in present if other != at]]
        size = sizes[at] / np.median(others)
        if label.casefold() in NULLS or label.casefold() == "false":
            suspects[at] = "may be the control, or the units that were in no arm"
        # With no other control, a group of the usual size that is called `holdout` or `none` is the control.
        elif suspect and (controls or not 1 / 2 < size < 2) and (_ASIDE.search(label) or len(present) <= 12):
            suspects[at] = "may be a group that was kept out of the test"
        elif (
            (controls or lettered or (people and size > 1))
            and at not in controls
            and len(label) > 1
            and _stands_out(sizes[at], others)
            and steady(at)
        ):
            suspects[at] = f"has {sizes[at]:,.0f} units where the other arms have about {others.mean():,.0f} each"
    return suspects


def _stands_out(size: float, others: Floats) -> bool:
    even = others.max() <= _EVEN_SIZE * others.min() and min(others.min(), size) >= _FEWEST_TO_COMPARE
    return bool(even and not 1 / _ODD_SIZE < size / others.mean() < _ODD_SIZE)


def _is_steady(rows: Rows, arm: int) -> bool:
    """Whether the arm's odds were the same early and late, unlike those of a bandit's arm or of a latecomer."""
    if "period" not in rows.values or not rows["period"].any():
        return True
    early = rows["period"] < max(1, len(rows.labels["period"]) // 4)
    others_late, own_late, others_early, own_early = np.bincount(2 * early + (rows["arm"] == arm), rows.weights, 4)
    return bool(own_late * others_early / 1.3 < own_early * others_late < 1.3 * own_late * others_early)
