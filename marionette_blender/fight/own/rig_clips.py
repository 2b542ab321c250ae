"""Reads a clip from a file, against a true rest pose even where the file has none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....backend.world.body.bodies import Body
from ....backend.world.body.performers.motions import Motion
from ....backend.world.exchange.rig_fitting import RigFit
from ....backend.world.exchange.transforms import rigid
from ....backend.world.exchange.true_rest import RestPose, rested, turns_like, turns_to_neutral
from ....backend.world.geometry import axes
from ....backend.world.geometry.rotations import transposed
from . import rig_actions, rig_fits, rig_reading
from .rig_imports import Imported


def read_imported(scene: Any, body: Body, action: Any, found: Imported, models: Sequence[RestPose]) -> Motion:
    """`models` are rigs that do have their true rest pose. One of them may be the rig that the clip was made on."""
    rig = found.armature(action)
    if not found.may_rest_in_a_pose:
        return rig_fits.read_action(scene, body, action, rig, found.fps)
    own, saved = rig_reading.read(scene, rig), rest_of(scene, rig)
    played = rig_actions.read_action(scene, action, rig, own, found.fps)
    turns = next((each for model in models if (each := turns_like(model, saved)) is not None), None)
    if turns is None:
        turns = turns_to_neutral(body.skeleton, saved, rig_fits.mapped(body.skeleton, rig, own).bones)
    mover = rig_fits.mapped(body.skeleton, rig, replace(own, rig=rested(own.rig, turns)))
    return RigFit(body.skeleton, mover, None).motion(*played._replace(turns=played.turns @ transposed(turns)))


def rest_of(scene: Any, rig: Any) -> RestPose:
    own = rig_reading.read(scene, rig)
    matrices = np.array([rig.data.bones[name].matrix_local for name in own.real_names])
    own_axes = rigid(rig_reading.world_of(scene, rig) @ matrices)[:, :3, :3]
    return RestPose(own.rig, axes.rotation_to_state(own_axes))
