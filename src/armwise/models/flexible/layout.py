"""Where the parts of the model lie in its one flat array, which begins with tables of their places.

A context and an arm's features are each expanded by a basis into 1, the standardised numbers and some radial features.
A term is one of the context's expansions times one of the arm's. All arms share the weights of the shared terms, and
each arm has weights of its own for terms of the context alone.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numba import float64

from armwise.errors import InputError
from armwise.kernels.compiler.blocks import padded
from armwise.kernels.compiler.records import Cells, Record

FOUNDING = 2048  # The first rewards are kept, and learnt again as the scales and centres improve.
PLACES = 16  # Later places in a list share the effect of the last of these.
MOST_CELLS = 2**27
BATCH = 32  # A vector loop takes so many numbers at a time, and any left over one by one.
FEW_ARMS = 8  # So few are scored one by one.
CONTEXT_CENTRES, CENTRES_A_COLUMN, ARM_CENTRES, FEWEST_CENTRES = 112, 7, 48, 8
# Budgets, in multiplications for one choice. Beyond a joint limit, a weight keeps its variance but no covariances.
OWN_BUDGET, OWN_BUDGET_WITH_FEATURES, ARMS_BUDGET = 2**20, 2**16, 2**19
JOINT_OWN, JOINT_SHARED, CURVED_TERMS = 256, 128, 256
ALL_COVARIANCES = 2**23  # Of the arms' own weights together, before symmetry halves them.
MOST_PAIRS = 2**17  # Of one of the context's features and one of the arm's.

ONE, STRAIGHT, CURVED = range(3)  # The kinds of expansion. A term's group is its context's kind × 3 + its arm's.
GROUPS = 9
# First guesses at the weights' variances, in log odds or in units of the rewards' variance.
LEVEL_PRIOR, EFFECT_PRIOR, SIDE_PRIOR, COMMON_PRIOR, CURVED_SHARE = 4.0, 1.0, 0.2, 0.02, 0.003
TRUST, FIXED = 2.0, 1e9  # In a first guess, as a number of weights that bear it out; a fixed one is never revised.
# A kept reward is these, then its context, then its arm's features.
ARM, WEIGHT, REWARD, SQUARES, PLACE, KEPT = range(6)

NUMBERS = Record((), float64, 1)
SETTINGS = ("optimism", "temperature", "floor", "forgets", "binary")
STATE = (
    *("count", "next_fit", "stale", "restarts"),  # `stale` says that the arms have changed since their basis was found.
    *("origin", "unit", "noise", "residual", "freedom"),  # Of rewards that are amounts.
    *("usual", "skill", "rise", "fall", "flat"),  # The watch for change.
)
_MODEL_PLACES = (
    *("arms", "positions", "room", "row", "kept", "kept_size", "features", "expanded", "values", "alarms", "places"),
    *("taste", "doubts", "means", "spreads", "scores", "pool", "weights", "shown", "chances", "sums"),
)
_BASIS_PLACES = (
    *("width", "size", "room", "stride", "state", "centre", "scale", "metric", "points", "whitening"),
    *("here", "near", "out"),  # Of the last row: where it lies among the centres, how near each is, and its expansion.
)
_WEIGHTS_PLACES = (
    *("size", "joint", "stride", "area", "blocks", "left", "right", "group", "prior", "levels"),
    *("row", "step"),  # Of the last reward or choice: its terms, and how the weights would move.
)
MODEL = Cells(dict.fromkeys((*SETTINGS, *STATE), 0.0) | dict.fromkeys(_MODEL_PLACES, 0), float64)
BASIS, WEIGHTS = (Cells(dict.fromkeys(names, 0), float64) for names in (_BASIS_PLACES, _WEIGHTS_PLACES))
# The tables of the two bases and the two sets of weights follow the model's own. These are offsets in bytes.
CONTEXT, ITEM, SHARED, OWN, _END = range(8 * 64, 8 * 144, 8 * 16)
CENTRES, NORM, SHARPNESS = range(3)  # A basis's `state`.


def room_for(arms: int) -> int:
    """Spare places let arms be added without moving the rest."""
    step = 1 if arms <= 32 else 1 << (arms.bit_length() - 3)
    return math.ceil(arms / step) * step


@dataclass(frozen=True)
class Layout:
    room: int  # For arms.
    width: int  # Of a context.
    arm_width: int
    # Two arms without features are given one, 1 and -1, so that one joint belief covers their mean and difference.
    paired: bool = False

    @property
    def featureless(self) -> bool:
        return self.paired or not self.arm_width

    @property
    def _wanted_centres(self) -> int:
        return min(32 + CENTRES_A_COLUMN * self.width, CONTEXT_CENTRES) if self.width else 0

    @cached_property
    def _own_terms(self) -> int:
        if self.paired and self.room == 2:
            return 1
        budget = OWN_BUDGET if self.featureless else OWN_BUDGET_WITH_FEATURES
        affordable, straight = min(int((budget / self.room) ** 0.5), JOINT_OWN), 1 + self.width
        if self.width and affordable >= straight + 2 * FEWEST_CENTRES:
            return min(affordable, straight + self._wanted_centres) // 8 * 8
        return straight if affordable >= straight or self.featureless else 1

    @cached_property
    def arm_centres(self) -> int:
        affordable = int((ARMS_BUDGET / self.room) ** 0.5) - 1 - self.arm_width
        most = 0 if self.paired else min(ARM_CENTRES, self.room, 12 * self.arm_width)
        return min(max(affordable, FEWEST_CENTRES), most)

    @cached_property
    def _shared_centres(self) -> int:
        return min(CURVED_TERMS // (1 + self.arm_width), self._wanted_centres) if self.arm_width else 0

    @cached_property
    def centres(self) -> int:
        return max(self._own_terms - 1 - self.width, self._shared_centres)

    def terms(self, table: int) -> np.ndarray:
        """`[term, side]`: each term's places in the two expansions. The context's radial features come last."""
        if table == OWN:
            return np.column_stack([np.arange(self._own_terms), np.zeros(self._own_terms, int)])
        straight, arm_straight = 1 + self.width, 1 + self.arm_width
        bent_rows = straight if straight * self.arm_centres <= JOINT_SHARED // 2 else 1
        parts = (
            (range(1), range(arm_straight + self.arm_centres)),
            (range(1, straight), range(arm_straight)),
            (range(1, bent_rows), range(arm_straight, arm_straight + self.arm_centres)),
            (range(straight, straight + self._shared_centres), range(arm_straight)),
        )
        return np.array([term for part in parts for term in product(*part)])

    @cached_property
    def tables(self) -> tuple[dict[int, dict[str, int]], int]:
        """Each table by its offset, and the length of the whole array."""
        end = _END // 8

        def take(**lengths: int) -> dict[str, int]:
            nonlocal end
            places = {}
            for name, length in lengths.items():
                places[name], end = end, end + padded(length)
            return places

        tables, own_joint = {}, min(JOINT_OWN, max(int((ALL_COVARIANCES / self.room) ** 0.5) // 8 * 8, 8))
        for table, width, room in ((CONTEXT, self.width, self.centres), (ITEM, self.arm_width, self.arm_centres)):
            stride, size = padded(room), 1 + width + room
            tables[table] = {"width": width, "size": size, "room": room, "stride": stride} | take(
                state=3, centre=width, scale=width, metric=width, points=width * stride, whitening=stride**2,
                here=width, near=stride + BATCH, out=size + 8,
            )  # fmt: skip
        for table, most, blocks in (
            (SHARED, JOINT_OWN if self.room <= FEW_ARMS else JOINT_SHARED, 1),
            (OWN, own_joint, self.room),
        ):
            size = len(self.terms(table))
            joint = min(size, most) if size > 1 else 0
            stride, rest = padded(joint), size - joint
            area = padded(stride + 2 * rest + stride * (stride + 8) // 2) if joint else 2
            tables[table] = {"size": size, "joint": joint, "stride": stride, "area": area} | take(
                left=size, right=size, group=size, prior=size, levels=4 * GROUPS, row=size, step=size,
                blocks=blocks * area,
            )  # fmt: skip
        room, expansions, kept_size = padded(self.room), tables[ITEM]["size"], KEPT + self.width + self.arm_width
        by_arm = dict.fromkeys(
            ("values", "means", "spreads", "scores", "pool", "weights", "shown", "chances", "sums"), room
        )
        tables[0] = {"room": self.room, "kept_size": kept_size} | take(
            row=kept_size, kept=FOUNDING * kept_size, features=room * self.arm_width, expanded=room * expansions,
            alarms=2 * room, places=2 * PLACES, taste=expansions, doubts=expansions**2, **by_arm,
        )  # fmt: skip
        if end > MOST_CELLS or self.width * self.arm_width > MOST_PAIRS:
            raise InputError(
                f"A model of {self.room:,} arms with {self.arm_width:,} features, and contexts of {self.width:,}, "
                "is too large. Use fewer of one of them."
            )
        return tables, end

    def _first_guess(self, table: int, left: int, right: int, binary: bool) -> tuple[float, float]:
        """A group's prior variance, and the trust in it. A curve of the context has none, and must earn its place."""
        if table == OWN and self.featureless and not (self.paired and self.room == 2):
            guess, trust = EFFECT_PRIOR, TRUST
            # Many arms soon correct a guess that is too wide, and one that is too narrow would leave some untried.
            guess *= min(max(self.room / 3, 1.0) ** 0.5, 3.0) if binary and left != ONE else 1.0
        elif table == OWN:
            guess, trust = COMMON_PRIOR if self.paired or left != ONE else SIDE_PRIOR, TRUST
        elif right != ONE:
            guess, trust = EFFECT_PRIOR / (max(self.arm_width, 1) if right == CURVED else 1), TRUST
        elif left == ONE:
            guess, trust = LEVEL_PRIOR, FIXED
        else:
            # Between a few arms with weights of their own, a large common effect would let one mislead the others.
            guess, trust = (SIDE_PRIOR, TRUST) if self.arm_width else (COMMON_PRIOR, FIXED)
        return (guess * CURVED_SHARE, 0.0) if left == CURVED or (left, right) == (STRAIGHT, CURVED) else (guess, trust)

    def blank(self, settings: dict[str, float]) -> np.ndarray:
        (tables, length), binary = self.tables, bool(settings["binary"])
        cells = NUMBERS.zeros(slots=length).reshape(-1)
        for offset, table in tables.items():
            kind = {0: MODEL, CONTEXT: BASIS, ITEM: BASIS}.get(offset, WEIGHTS)
            packed = kind.pack(dict.fromkeys(kind.kinds, 0) | {"noise": 1.0, "stale": 1.0} | settings | table)[:-1]
            cells.view(np.int64)[offset // 8 :][: len(packed)] = packed
        for offset in (SHARED, OWN):
            terms, table = self.terms(offset), tables[offset]
            kinds = (terms > 0).astype(int) + (terms > (self.width, self.arm_width))
            guesses = np.array([self._first_guess(offset, *divmod(group, 3), binary) for group in range(GROUPS)]).T
            groups = kinds @ (3, 1)
            columns = {"left": terms[:, 0], "right": terms[:, 1], "group": groups, "prior": guesses[0, groups]}
            for name, values in (columns | {"levels": guesses.ravel()}).items():
                cells[table[name] :][: len(values)] = values
        return cells
