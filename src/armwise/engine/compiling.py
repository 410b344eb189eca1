"""Compiles a rule into an engine once in each process, and explains a rule that does not compile or answer."""

import dataclasses
import gc
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from armwise.errors import InputError
from armwise.kernels.cache import digest, lasting_digest
from armwise.kernels.compiler.events import COMPILE_ERRORS
from armwise.policies.contract.own_code import is_built_in
from armwise.policies.contract.policy import Policy
from armwise.policies.contract.rule import HOOKS, Rule

_built: dict[Any, Any] = {}
_lock = threading.Lock()
_PLAINLY = {
    r">>> (static_)?getitem\(Bounded": "an index is one whole number, so use int(i)",
    r"(getiter with parameters |>>> (enumerate|zip|max|min|sum))\(Bounded": "use `for i in range(len(arms))`",
    r"NRT required|_ol_array_allocate|>>> empty\(|\(list\(": "it makes a list or an array",
}


def _shape(part: Any, built_in: bool) -> Any:
    """What compiled code depends on in a rule or world. The values of constants and fields are read at run time."""
    if not dataclasses.is_dataclass(part):
        return part
    values = {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
    switches: tuple[Any, ...] = tuple(value for value in values.values() if isinstance(value, bool))
    if isinstance(part, Rule):
        switches += (part.discount < 1, part.window > 0, *part.tallies.values())
        functions = [values[name] for name in HOOKS]
    else:
        functions = [value if callable(value) else None for value in values.values()]
    # Our functions never change, but a user's globals can be rebound.
    return switches, *(item and (lasting_digest if built_in else digest)(item) for item in functions)


def compiled(policy: Policy, build: Callable[..., Any], *parts: Any) -> Any:
    """The kernel that `build(*parts)` makes, ready to call. Its arguments are whole numbers unless annotated float."""
    key = (build, *(_shape(part, is_built_in(type(policy))) for part in parts))
    with _lock:
        if key not in _built:
            kernel = build(*parts)
            hints = [hint for name, hint in kernel.py_func.__annotations__.items() if name != "return"]
            collects = gc.isenabled()
            gc.disable()  # Compiling makes many objects that all stay, and searching them takes a tenth of its time.
            try:
                _built[key] = kernel.compile(tuple(numba.float64 if hint is float else numba.int64 for hint in hints))
            except COMPILE_ERRORS as error:
                raise InputError(f"Cannot compile the policy {policy.name}: {cause(str(error))}") from error
            finally:
                if collects:
                    gc.enable()
        return _built[key] if is_built_in(type(policy)) else _explaining_indices(policy, _built[key])


def _explaining_indices(policy: Policy, kernel: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: float) -> Any:
        try:
            return kernel(*arguments)
        except IndexError as error:
            raise InputError(
                f"The policy {policy.name} used an index that is out of range ({error}). Keep each below the len()."
            ) from None

    return call


def cause(report: str) -> str:
    """The innermost complaint in Numba's nested report, with its line."""
    report = re.sub(r"\x1b\[\d+m", "", report)
    found = re.findall(
        r"(?:Unknown attribute|Untyped global|Cannot (?:resolve|unify)|Use of unsupported|NameError).*", report
    )
    complaint = found[-1] if found else (re.findall(r"(?m)^\s*>>> (.*)", report) or [report.strip()])[-1]
    complaint = re.sub(
        r"(?:Bounded\()?(?:Record|Cells)\(([^;]*);.*", r"(it has: \1)", complaint.splitlines()[0]
    ).replace("of type ", "")
    complaint = next((plain for sign, plain in _PLAINLY.items() if re.search(sign, report)), complaint)
    places = re.findall(r'File "([^"]*)", line (\d+)', report[report.rfind(found[-1]) if found else 0 :])
    where = next((f" at {file}, line {line}" for file, line in places if "numba" not in Path(file).parts), "")
    return f"{complaint}{where}. Its methods may use numbers, math, their arguments' fields and armwise.random."


def no_choice(policy: Policy) -> InputError:
    return InputError(
        f"The policy {policy.name} gave no usable choice: a NaN score, weights that are negative, infinite or all "
        "zero, or no arm's position. Check for 0/0 in an arm with no pulls; "
        "`hints = aw.Hints(untried_first=True)` has the engine play those first."
    )
