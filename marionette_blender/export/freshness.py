"""Whether the take is still what the scene asks for."""

import math
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.world.take.take import Take
from ..simulation.tasks import Order

_SAME_RATE = 1e-4  # as a share; 29.97 and 30 fps differ by ten times this


def require_same_rate(scene: Any, take: Take) -> None:
    """Played at another rate, the fight would run at another speed than its events."""
    now, then = scene.render.fps / scene.render.fps_base, take.choreography.fps
    if not math.isclose(now, then, rel_tol=_SAME_RATE):
        raise MarionetteError(
            f"the take was simulated at {then:.5g} fps, but the scene's frame rate is now {now:.5g}; "
            "click Simulate, or set the frame rate back"
        )


def staleness(scene: Any, frames: tuple[int, int] | None = None) -> str:
    """A warning if the keys, the settings or the terrain have changed for these `frames`, or by default for any."""
    try:
        stale = Order.of(scene, bpy.context.evaluated_depsgraph_get()).stale_frame
    except MarionetteError as error:
        return f"the take is stale, and the fight cannot be simulated as it is now: {error}"
    if stale is None or (frames and stale > frames[1]):
        return ""
    return f"the take is stale from frame {stale}: the fight has changed since; click Simulate, then try again"
