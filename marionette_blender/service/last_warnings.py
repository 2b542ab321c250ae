"""The last export's warnings, which the panel shows until the take changes."""

from typing import Any

_kept: dict[tuple[int, str], list[str]] = {}  # by scene and take


def keep_warnings(scene: Any, warnings: list[str]) -> None:
    _kept.clear()
    _kept[_subject(scene)] = warnings


def last_warnings(scene: Any) -> list[str]:
    return _kept.get(_subject(scene), [])


def _subject(scene: Any) -> tuple[int, str]:
    return scene.session_uid, scene.marionette.take.get("id", "") if scene.marionette.take else ""
