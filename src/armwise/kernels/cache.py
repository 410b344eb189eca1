"""A disk cache that cannot go stale.

Numba keys its own cache on one source file, so it misses an edit to a callee in another. Here the key is a digest of
all the code and constants that a kernel reaches, and the files lie in the user's cache folder.
"""

import functools
import hashlib
import os
import sys
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("ARMWISE_CACHE") or user_cache_path("armwise"))


def _checksum(path: Path, content: bytes) -> bytes:
    """Covers the name too, since a sound file under another's name is just as wrong."""
    return hashlib.sha256(path.name.encode() + content).digest()


def read_cached(path: Path) -> bytes | None:
    """What `write_cached` wrote, or None if it is missing or damaged. Damaged machine code would crash the process."""
    try:
        with path.open("rb") as file:
            checksum, content = file.read(hashlib.sha256().digest_size), file.read()
    except OSError:
        return None
    return content if checksum == _checksum(path, content) else None


def write_cached(path: Path, content: bytes) -> None:
    """Writes whole or not at all. Without a writable cache folder, armwise is only slower to start."""
    draft = path.with_name(f"{path.name}.{os.urandom(6).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(_checksum(path, content) + content)
        draft.replace(path)
    except OSError:
        return


def _is_library(function: types.FunctionType) -> bool:
    return (function.__module__ or "").partition(".")[0] in ("numba", "numpy", "llvmlite")


def _describe(value: Any, parts: list[Any], seen: dict[int, int]) -> None:
    value = getattr(value, "py_func", None) or getattr(value, "_defn", None) or value
    if isinstance(value, types.CodeType):
        parts += [value.co_code, value.co_names, value.co_argcount]
        _describe(value.co_consts, parts, seen)
    elif isinstance(value, types.FunctionType):
        parts += [value.__qualname__, seen.get(id(value))]  # Closures share a name, so a repeat says which it is.
        if id(value) not in seen and not _is_library(value):
            seen[id(value)] = len(seen)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            _describe((value.__code__, value.__defaults__, *cells, *_reached(value, cells)), parts, seen)
    elif isinstance(value, tuple | list):
        parts.append((len(value), getattr(value, "_fields", None)))
        for item in value:
            _describe(item, parts, seen)
    elif isinstance(value, np.ndarray):
        parts += [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()]
    elif isinstance(value, frozenset):
        parts.append(sorted(map(repr, value)))
    elif isinstance(value, type):
        parts += [value.__qualname__, getattr(value, "_fields", None)]
    elif isinstance(value, int | float | complex | str | bytes | np.generic | numba.types.Type | None):
        parts.append(repr(value))


def _names(code: types.CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, types.CodeType) for name in _names(constant)]
    return [*code.co_names, *inner]


def _reached(function: types.FunctionType, cells: list[Any]) -> list[Any]:
    """The globals that the function names, and what it may read from modules among them."""
    names = _names(function.__code__)
    found = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [item for item in found + cells if isinstance(item, types.ModuleType)]
    own = [module for module in modules if module.__name__.partition(".")[0] not in ("numpy", "numba", "llvmlite")]
    return found + [vars(module)[name] for module in own for name in names if name in vars(module)]


def helpers(function: Any) -> Iterator[types.FunctionType]:
    """The plain functions that this one names or encloses."""
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    reached = (*cells, *_reached(function, cells))
    return (item for item in reached if isinstance(item, types.FunctionType) and not _is_library(item))


def names_reached(function: Callable[..., Any]) -> set[str]:
    """The names of the attributes and globals in a function and in all that it calls."""
    found = [function]
    for each in found:
        found += set(helpers(each)).difference(found)
    return {name for each in found for name in _names(each.__code__)}


@functools.cache
def _toolchain() -> bytes:
    """What compiled code depends on without naming it: the compiler, and this package's own extensions of it."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return hashlib.sha256(f"{numba.__version__} {sys.version}".encode() + sources).digest()


def digest(*values: Any) -> str:
    """Changes when any code or constant that the values reach changes."""
    parts: list[Any] = [_toolchain()]
    _describe(values, parts, {})
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


lasting_digest = functools.lru_cache(1024)(digest)  # For our own functions, which never change.
