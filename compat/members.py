"""Gives a class or a function back the member names and argument names that it was released with."""

import functools
import inspect
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any


def alias_member(module: ModuleType, path: str, now: str, resolve: Callable[[str], Any]) -> None:
    """`path` is "Class.member". `now` is the member's new name, or the "module:function" that has taken its place."""
    owner, member = path.split(".")
    setattr(getattr(module, owner), member, _Replaced(lambda: resolve(now)) if ":" in now else _Alias(now))


def accept_old_arguments(module: ModuleType, path: str, renamed: Mapping[str, str]) -> None:
    """`path` is "function" or "Class.method", and `renamed` leads from old names to new ones."""
    *owners, name = path.split(".")
    owner = functools.reduce(getattr, owners, module)
    function = getattr(owner, name)

    @functools.wraps(function)
    def accepting(*arguments: Any, **keywords: Any) -> Any:
        # An old name wins, because dataclasses.replace passes the unchanged value under the new one.
        keywords |= {renamed[old]: keywords.pop(old) for old in renamed.keys() & keywords.keys()}
        return function(*arguments, **keywords)

    signature, released = inspect.signature(function), {new: old for old, new in renamed.items()}
    parameters = [each.replace(name=released.get(each.name, each.name)) for each in signature.parameters.values()]
    accepting.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    setattr(owner, name, accepting)


class _Alias:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type) -> Any:
        return getattr(owner, self._name, self) if instance is None else getattr(instance, self._name)

    def __set__(self, instance: Any, value: Any) -> None:
        setattr(instance, self._name, value)


class _Replaced:
    """The replacement is found on use, since its module imports the class."""

    def __init__(self, find: Callable[[], Any]) -> None:
        self._find = find

    def __get__(self, instance: Any, owner: type) -> Any:
        return self._find()
