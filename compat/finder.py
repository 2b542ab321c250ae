"""An import hook that serves the tables in `names`, under whichever name this tree was imported."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from .members import accept_old_arguments, alias_member
from .names import ARGUMENTS, MEMBERS, MOVED, RENAMED

_PACKAGE = __name__.removesuffix(".compat.finder")
_MOVED_PACKAGES = {name.rpartition(".")[0] for name in MOVED}


def install() -> None:
    """Blender imports an extension again when it is updated, so this replaces the hook of an earlier import."""
    sys.meta_path[:] = [each for each in sys.meta_path if type(each).__module__ != __name__]
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, fullname: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        name = fullname.removeprefix(f"{_PACKAGE}.")
        if name == fullname or not any(name in table for table in (MOVED, RENAMED, MEMBERS, ARGUMENTS)):
            return None
        spec = PathFinder.find_spec(fullname, path)
        if spec is None or spec.origin is None:  # no origin: a folder in which a move left only __pycache__
            spec = ModuleSpec(fullname, None, is_package=name in _MOVED_PACKAGES)
        spec.loader = _Loader(name, spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    """Runs the module, if it still has a file, and then adds what a release had in it."""

    def __init__(self, name: str, source: Any) -> None:
        self._name, self._source = name, source

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)  # such as get_source, for tracebacks

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._source:
            self._source.exec_module(module)
        for path, now in MEMBERS.get(self._name, {}).items():
            alias_member(module, path, now, _resolve)
        for path, renamed in ARGUMENTS.get(self._name, {}).items():
            accept_old_arguments(module, path, renamed)
        if self._name in MOVED or self._name in RENAMED:
            module.__class__ = _ReleasedModule


class _ReleasedModule(ModuleType):
    """Reads and writes a released name in the place where it lives now."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [each for each in dir(self) if not each.startswith("_")]
        if home := _home(self, name):
            return getattr(*home)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        home = None if isinstance(value, ModuleType) or name in vars(self) else _home(self, name)
        if home:
            if hasattr(*home):
                vars(self).setdefault("_replaced", {}).setdefault(name, []).append(getattr(*home))
            setattr(*home, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """Patching tools undo their change this way, since they did not find the name in the module itself."""
        if (replaced := vars(self).get("_replaced", {}).get(name)) and (home := _home(self, name)):
            setattr(*home, replaced.pop())
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        old = self.__name__.removeprefix(f"{_PACKAGE}.")
        return sorted({*vars(self), *RENAMED.get(old, ()), *(vars(_module(MOVED[old])) if old in MOVED else ())})


def _home(module: ModuleType, name: str) -> tuple[ModuleType, str] | None:
    old = module.__name__.removeprefix(f"{_PACKAGE}.")
    if now := RENAMED.get(old, {}).get(name):
        place, _, name = now.rpartition(":")
        return _module(place or MOVED.get(old, old)), name
    if old not in MOVED or name.startswith("_") or f"{old}.{name}" in MOVED:
        return None
    # A package may have a released module's name. Importing one of its files must not import that module.
    if PathFinder.find_spec(name, vars(module).get("__path__", [])):
        return None
    return _module(MOVED[old]), name


def _resolve(place: str) -> Any:
    module, _, name = place.partition(":")
    return getattr(_module(module), name)


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{_PACKAGE}.{name}")
