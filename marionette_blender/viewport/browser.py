# mypy: disable-error-code="valid-type"
"""The action browser: every action with its length, and a ghost that plays the selected one in the viewport."""

import contextlib
import time
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, PointerProperty, StringProperty

from ...backend.errors import MarionetteError
from ...backend.progress import Task, silent
from ...backend.server.protocol import simulate_request
from ...backend.world.body.actions.action import Action, numbered
from ...backend.world.body.bodies import Body
from ...backend.world.body.bridge import Pose
from ...backend.world.choreography.choreography import ActionKey, Choreography, Fighter, Start
from ...backend.world.state import STEP_RATE
from ...backend.world.take.take import Take
from ...backend.world.terrain.terrain import Terrain
from ..fight import fighters
from ..fight.properties.menus import fighter_items, title
from ..service import jobs
from ..service.preferences import current_pack
from ..timeline.keying import body_named

_PREVIEW_SECONDS = 8.0  # and at least twice through


@dataclass
class _Preview:
    playing: tuple[Body, Action] | None = None
    began: float = 0.0
    listed: Body | None = None  # whose actions the browser has
    poses: dict[tuple[Body, Action], Pose] = field(default_factory=dict)


_preview = _Preview()


class Entry(bpy.types.PropertyGroup):
    action: StringProperty()
    role: StringProperty()
    length: StringProperty()


class Browser(bpy.types.PropertyGroup):
    body: EnumProperty(
        name="Fighter",
        description="The selected fighter",
        items=fighter_items,
        get=lambda _: fighters.selected_place(bpy.context.scene),
        set=lambda _, place: setattr(bpy.context.scene.marionette, "fighter_index", place),
        update=lambda browser, _: fill(browser),
    )
    search: StringProperty(name="Search", options={"TEXTEDIT_UPDATE"}, update=lambda browser, _: fill(browser))
    entries: CollectionProperty(type=Entry)
    index: IntProperty(name="Action", default=-1, update=lambda browser, _: preview_selected(browser))


def fill(browser: Any) -> None:
    """List the body's actions whose name or role has every word of the search."""
    browser.entries.clear()
    browser.index = -1
    with contextlib.suppress(MarionetteError):  # Simulate reports a pack that cannot be read
        _preview.listed = body_named(browser.body)
        for action in sorted(_preview.listed.actions, key=_named_first):
            if all(word in f"{action.name} {action.role}" for word in browser.search.lower().split()):
                entry = browser.entries.add()
                entry.name, entry.action, entry.role = title(action.name), action.name, action.role
                entry.length = f"{action.seconds:.1f} s" + " loop" * action.loops


def is_stale(browser: Any) -> bool:
    try:
        return _preview.listed is not body_named(browser.body) or not (browser.entries or browser.search)
    except MarionetteError:
        return False


def fill_soon() -> None:
    """A panel may not change data while it draws."""
    if not bpy.app.timers.is_registered(_fill_now):
        bpy.app.timers.register(_fill_now)


def selected(browser: Any) -> str | None:
    return browser.entries[browser.index].action if 0 <= browser.index < len(browser.entries) else None


def preview_selected(browser: Any) -> None:
    try:
        if name := selected(browser):
            body = body_named(browser.body)
            _preview.playing = key = body, body.actions.find(name)
            jobs.start_aside(_play(key))
    except MarionetteError as error:
        jobs.status.error = str(error)


def previewed() -> tuple[str, Pose] | None:
    """The fighter's name and its pose now, for a start at the origin facing +Z."""
    if _preview.playing not in _preview.poses:
        return None
    assert _preview.playing is not None
    poses = _preview.poses[_preview.playing]
    step = int((time.monotonic() - _preview.began) * STEP_RATE)
    if step > max(_PREVIEW_SECONDS * STEP_RATE, 2 * len(poses.root)):
        return None
    return _preview.playing[0].name, poses[step % len(poses.root)]


def previewed_body() -> Body:
    assert _preview.playing is not None
    return _preview.playing[0]


def _named_first(action: Action) -> tuple[int, str]:
    return action.id if action.name == numbered(action.id) else -1, action.name


def _play(key: tuple[Body, Action]) -> Task[None]:
    if key not in _preview.poses:
        (body, action), pack = key, current_pack()
        steps = round(action.seconds * STEP_RATE * (1 + action.loops))
        own = Fighter(Start((0, 0), 0), (ActionKey(0, action.name),), name="own", body=body.kind)
        entry = bpy.context.scene.marionette.fighters.get(body.name)
        cast = [replace(own, scale=fighters.scale_of(entry), outfit=fighters.outfit_of(entry)) if entry else own]
        for other in (each for each in pack.cast if each.kind != body.kind and body.kind not in pack.bodies):
            # Networks that play a pair together need the other of the two, far away.
            cast.append(
                Fighter(Start((0, -500)), (ActionKey(0, other.actions.idle.name),), name="far", body=other.kind)
            )
        request = simulate_request(Choreography((0, steps), STEP_RATE, fighters=tuple(cast)), Terrain.flat())
        take = Take.from_bytes((yield from jobs.backend().run("/v1/simulate", request, silent)))
        _preview.poses[key] = take.bodies[0].scene_pose
    _preview.began = time.monotonic()
    if not bpy.app.timers.is_registered(_animate):
        bpy.app.timers.register(_animate)


def _animate() -> float | None:
    jobs.redraw()
    return 1 / STEP_RATE if previewed() else None


def _fill_now() -> None:
    fill(bpy.context.window_manager.marionette_browser)
    jobs.redraw()


def register() -> None:
    bpy.utils.register_class(Entry)
    bpy.utils.register_class(Browser)
    bpy.types.WindowManager.marionette_browser = PointerProperty(type=Browser)


def unregister() -> None:
    for timer in filter(bpy.app.timers.is_registered, (_animate, _fill_now)):
        bpy.app.timers.unregister(timer)
    del bpy.types.WindowManager.marionette_browser
    bpy.utils.unregister_class(Browser)
    bpy.utils.unregister_class(Entry)
