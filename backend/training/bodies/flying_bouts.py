"""A body's actions of the role fly, as PoseGPT learns them: by themselves, since the teacher stays on the ground."""

from collections.abc import Iterator

import numpy as np

from ...networks.bodies.wingbeats import inputs_in_the_air
from ...world.body.actions.action import FLY
from ...world.body.actions.playing import BLEND_STEPS, Playing
from ...world.state import STEP_RATE
from ..clips.library import Library
from .captured_bouts import LEAD_IN, Stretch

_STEPS = 96  # of a stretch
_OFFSETS = np.arange(4) / 4  # shares of a step at which stretches begin, so that every knot is learned


def flying_stretches(library: Library) -> Iterator[Stretch]:
    for action in library.body.actions.with_role(FLY):
        clip = library.performances(action)[0]
        for offset in _OFFSETS:
            progress = (np.arange(_STEPS) + offset) / (action.seconds * STEP_RATE) % 1
            playing = [Playing(action, each, age=BLEND_STEPS) for each in progress.tolist()]
            inputs = np.array([inputs_in_the_air(now) for now in playing])
            weights = 1.0 * (np.arange(_STEPS) >= LEAD_IN)
            yield Stretch(playing, inputs, clip.pose_at(progress), clip.at(clip.contacts, progress), weights)
