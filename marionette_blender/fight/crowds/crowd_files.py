"""Brings the rigs that a choreography names for its crowds into the scene, as their looks."""

from pathlib import Path
from typing import Any

import bpy

from ....backend.world.body.performers.fitted import read_fitted
from ....backend.world.choreography.choreography import Choreography
from ....backend.world.choreography.shared_names import place_of
from ..own.rig_imports import importing
from . import crowd_list


def bring_in(scene: Any, choreography: Choreography, beside: Path | None = None) -> None:
    """The scene must have its crowds already. A crowd whose outfits do not all have a rig keeps its generated looks."""
    for crowd in (each for each in choreography.crowds if all(outfit.rig for outfit in each.outfits)):
        looks = bpy.data.collections.new(f"{crowd.name} Looks")
        scene.marionette.collection.children.link(looks)
        for number, outfit in enumerate(crowd.outfits, 1):
            with importing(scene, place_of(outfit, outfit.rig or "", beside)) as found:
                found.convert(scene, read_fitted(outfit.fitted_rig or "", f"{crowd.name}'s fitted rig").unit)
                rig = found.armature()
                found.keep(rig)
                kept = set(found.kept)
            rig.name = f"{crowd.name} Look {number:02}"
            for item in kept:
                for holder in item.users_collection:
                    holder.objects.unlink(item)
                looks.objects.link(item)
        looks.hide_viewport = looks.hide_render = True
        crowd_list.find(scene, crowd.name).looks = looks
