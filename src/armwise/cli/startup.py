"""Shortens the start of the commands that use SciPy."""

from importlib import import_module
from types import ModuleType
from typing import Any


class _OnFirstUse(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self.__name__), name)


def put_off_numpy_tools() -> None:
    """Importing SciPy touches every attribute of NumPy, which loads three large parts of it for nothing.

    Stand-ins take their place, until an import of the real one replaces them.
    """
    import numpy as np

    for name in ("f2py", "ma", "testing"):
        vars(np).setdefault(name, _OnFirstUse(f"numpy.{name}"))
