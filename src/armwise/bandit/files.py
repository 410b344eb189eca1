"""A `Bandit`'s state as versioned JSON."""

import json
import os
import shutil
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from armwise.engine.player import Player
from armwise.errors import InputError
from armwise.models.encoder import Encoder
from armwise.models.regression import Regression
from armwise.policies.contract.bookkeeping import DERIVED

FORMAT, VERSION = "armwise-bandit", 2
SETTINGS = ("rewards", "horizon", "values", "levels", "noise")
# Version 1 may lack these parts of the state, which follow from the sums.
_SINCE_2 = {
    *(f"arm.{name}" for name in (*DERIVED, "dispersion", "spread")),
    *(f"shared.{name}" for name in ("untried", "awaited", "reported", "most_awaited", "limited_pulls")),
    *(f"shared.{name}" for name in ("dispersion", "spread", "poisson_spread", "repeats")),
}
_NOT_OURS = "This is not the whole state of a Bandit. Give what Bandit.save or Bandit.to_dict wrote."


@contextmanager
def _reading(cause: str = "") -> Iterator[None]:
    """Turns the errors that damaged state raises into a message."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise InputError(f"{cause} {_NOT_OURS}".strip()) from None


def _plain(array: np.ndarray) -> Any:
    # JSON has no infinity; NumPy reads the word back.
    finite = np.isfinite(array)
    return (array if finite.all() else np.where(finite, array.astype(object), array.astype(str))).tolist()


def describe(arms: Sequence[Hashable], player: Player, **encoders: Encoder | None) -> dict[str, Any]:
    state = player.snapshot()
    if model := player.problem.regression:
        del state["shared.slots"]
        state |= {f"model.{name}": part for name, part in model.parts().items()}
    settings = {name: getattr(player.problem, name) for name in SETTINGS}
    return {
        "format": FORMAT,
        "version": VERSION,
        "arms": [name.item() if isinstance(name, np.generic) else name for name in arms],
        "policy": str(player.policy),
        "settings": {
            name: list(value) or None if isinstance(value, tuple) else value for name, value in settings.items()
        },
        "state": {name: _plain(array) for name, array in state.items()},
    } | {name: encoder.to_dict() for name, encoder in encoders.items() if encoder}


def _hashable(name: Any) -> Any:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def settings(stored: Any) -> tuple[list[Hashable], str, dict[str, Any]]:
    """The arms, policy and keyword arguments that the bandit was made with."""
    if not isinstance(stored, Mapping) or stored.get("format") != FORMAT:
        raise InputError(_NOT_OURS)
    with _reading():
        if stored["version"] > VERSION:
            raise InputError(
                f"This bandit was saved in format {stored['version']} by a newer armwise. Upgrade to open it."
            )
        arms, given = list(map(_hashable, stored["arms"])), {name: stored["settings"][name] for name in SETTINGS}
        # By name, since a list would be matched anew with arms that are named after prices.
        given["values"] = given["values"] and dict(zip(arms, given["values"], strict=True))
        return arms, stored["policy"], given


def encoder(stored: Mapping[str, Any], name: str = "encoder") -> Encoder:
    with _reading():
        return Encoder.from_dict(stored[name])


def restore_model(stored: Mapping[str, Any], model: Regression) -> None:
    with _reading("The stored model does not fit its policy."):
        model.restore({name: np.array(stored["state"][f"model.{name}"], float) for name in model.parts()})


def restore(stored: Mapping[str, Any], player: Player, keep_stream: bool) -> None:
    with _reading(f"The stored state does not fit the policy {player.policy}."):
        parts, is_old = player.state(), stored["version"] == 1
        if player.problem.regression:
            del parts["shared.slots"]
        lacking = (parts.keys() & _SINCE_2) - set(stored["state"]) if is_old else set()
        for name, array in parts.items():
            if name not in lacking and (name != "stream" or not keep_stream):
                array[...] = np.array(stored["state"][name], array.dtype).reshape(array.shape)
    # Compiled code trusts these as positions in memory.
    state = player.state()
    if state["seen"][0] < 0 or not np.isin(state["recent"][:, 0], np.arange(-1, player.problem.arms)).all():
        raise InputError(_NOT_OURS)
    if "arm.spread" in lacking:  # Counts are taken to have varied as Poisson's do.
        state["arm.spread"][:] = state["arm.total"] * (1 - 1 / np.maximum(state["arm.pulls"], 1))
    if lacking or (is_old and player.rule.untried_first):
        player.catch_up()


def write(path: str | os.PathLike[str], stored: Mapping[str, Any]) -> None:
    try:
        text = json.dumps(stored, allow_nan=False)
    except (TypeError, ValueError):
        raise InputError("Only arms named by text or numbers can be saved. Rename them, or use pickle.") from None
    target = Path(path).expanduser().resolve()
    draft = Path(f"{target}.{os.urandom(6).hex()}")
    try:
        with draft.open("w", encoding="utf-8") as file:
            if target.exists():  # It may have been made private, since it can hold visitors' values.
                shutil.copymode(target, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose a folder that can be written to.") from None
    finally:
        draft.unlink(missing_ok=True)


def read(path: str | os.PathLike[str]) -> Any:
    try:
        return json.loads(Path(path).expanduser().read_bytes())
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the path.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a readable file.") from None
    except ValueError:
        raise InputError(f"Cannot read {path}. {_NOT_OURS}") from None
