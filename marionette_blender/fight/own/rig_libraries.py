"""Reads all the Blender actions of a rig or of a file at once, as clips with suggested roles."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ....backend.errors import MarionetteError, warn
from ....backend.world.body.bodies import Body
from ....backend.world.body.performers.motions import Motion
from ....backend.world.body.performers.outfit import Outfit
from ....backend.world.body.performers.performer import outfitted
from ....backend.world.body.rigs.libraries import Library, library_from
from ....backend.world.choreography.choreography import Fighter
from ....backend.world.exchange.true_rest import RestPose
from ...controls import layers
from ...data import baking
from . import rig_actions, rig_clips, rig_fits
from .rig_imports import Imported, importing

_NUMBER = re.compile(r"\.\d{3}$")  # that Blender adds to a name which is taken
_MOST_OF_IT = 0.5  # of the bones that a Blender action moves, which a rig has if the action is its own


def actions_of(rig: Any) -> dict[str, Any]:
    """The Blender actions of this file that were made for the rig, by name. Takes and hand-overs are not among them.

    A character that was imported twice has brought a copy of each, and only the first counts.
    """
    made = [action for action in bpy.data.actions if not (action.get(baking.BAKED) or layers.is_ours(action))]
    distinct: dict[tuple[str, str], Any] = {}
    for action in (action for action in made if rig_actions.share_of(action, rig) > _MOST_OF_IT):
        distinct.setdefault((_NUMBER.sub("", action.name), rig_actions.state_of(action)), action)
    return _by_name(list(distinct.values()), rig)


def from_scene(scene: Any, body: Body, rig: Any) -> dict[str, str]:
    """Return the motion of each of the rig's Blender actions, as text."""
    actions = actions_of(rig)
    if not actions:
        raise MarionetteError(f"no Blender action in this file moves {rig.name}'s bones; import some, or name a file")
    return _motions(actions, rig_fits.action_reader(scene, body, rig))


def from_file(scene: Any, body: Body, found: Imported, models: Sequence[RestPose]) -> dict[str, str]:
    """The same for an imported file. `models` are rigs that have their true rest pose."""
    rig = found.armature()
    actions = _by_name([each for each in found.actions if rig_actions.share_of(each, rig) > _MOST_OF_IT], rig)
    if not actions:
        raise MarionetteError(f"{found.path.name} has no Blender action for its armature; export it with its actions")
    actions = {_NUMBER.sub("", name): action for name, action in actions.items()}
    if found.may_rest_in_a_pose:
        return _motions(actions, partial(rig_clips.read_imported, scene, body, found=found, models=models))
    return _motions(actions, rig_fits.action_reader(scene, body, rig, found.fps))


def library_for(body: Body, name: str, scale: float, outfit: Outfit, motions: Mapping[str, str]) -> Library:
    """Return the clips that the `motions` add to a fighter's outfit."""
    bare = replace(outfit, clips=(), only_clips=False, all_clips=False)
    return library_from(motions, body, outfitted(body, name, scale, bare), outfit.clips)


def with_all_clips(scene: Any, body: Body, fighter: Fighter, unit: float, models: Sequence[RestPose]) -> Outfit:
    """Return a choreography's outfit with the clips that its `all_clips` asks for. All else of it has been read."""
    outfit = fighter.outfit
    if not outfit.all_clips:
        return outfit
    own_file = outfit.all_clips if isinstance(outfit.all_clips, str) else None
    path = Path(own_file or outfit.rig or "")
    with importing(scene, path) as found:
        found.convert(scene, 1.0 if own_file else unit)
        motions = from_file(scene, body, found, models)
    added = library_for(body, fighter.name, fighter.scale, outfit, motions).clips
    clips = (*outfit.clips, *(replace(clip, file=own_file) for clip in added))
    if outfit.only_clips and not any(clip.role for clip in clips):
        raise MarionetteError(f"no clip of {path.name} shows its role; list some with a `role`, or remove `only_clips`")
    return replace(outfit, clips=clips, all_clips=False)


def _by_name(actions: list[Any], rig: Any) -> dict[str, Any]:
    """Blender 4.2's glTF importer ends each name with that of its armature."""
    ending = rf"(?<=.)_{re.escape(_NUMBER.sub('', rig.name))}(?=(\.\d{{3}})?$)"
    return {re.sub(ending, "", each.name): each for each in actions}


def _motions(actions: Mapping[str, Any], read: Callable[[Any], Motion]) -> dict[str, str]:
    """One that is too long to be a move is left out, with a warning."""
    motions = {}
    for name, action in actions.items():
        try:
            motions[name] = read(action).to_text()
        except rig_actions.TooLongError as error:
            warn(str(error))
    return motions
