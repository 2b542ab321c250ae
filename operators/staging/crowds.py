# mypy: disable-error-code="valid-type"
"""The Crowds panel's buttons."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ...backend.errors import MarionetteError
from ...backend.world.choreography.story import MannerKey
from ...marionette_blender.fight.crowds import crowd_list, crowd_playback
from ...marionette_blender.service import jobs
from ...marionette_blender.simulation import crowd_edits
from ..base import NeedsFight, NeedsTake

_LISTS = [(name, name, "") for name in ("arms", "avoids", "manners")]


class NeedsCrowd(NeedsFight):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("The fight has no crowd; add one")
        return crowd_list.selected(context.scene) is not None


class AddCrowd(NeedsFight, bpy.types.Operator):
    """Add a crowd of extras, with an area in which they start. It keeps clear of the named fighters"""

    bl_idname = "marionette.add_crowd"
    bl_label = "Add Crowd"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        crowd_edits.add(context.scene)


class RemoveCrowd(NeedsCrowd, bpy.types.Operator):
    """Remove the selected crowd and its area"""

    bl_idname = "marionette.remove_crowd"
    bl_label = "Remove Crowd"

    def run(self, context: Any) -> None:
        crowd_edits.remove(context.scene, crowd_list.selected(context.scene).name)


class RestoreArea(NeedsCrowd, bpy.types.Operator):
    """Put the selected crowd's area back into the scene"""

    bl_idname = "marionette.restore_crowd_area"
    bl_label = "Restore Area"

    def run(self, context: Any) -> None:
        crowd_edits.restore_area(context.scene, crowd_list.selected(context.scene).name)


class AddArms(NeedsCrowd, bpy.types.Operator):
    """Add another choice of weapon and shield. The extras take them in turn"""

    bl_idname = "marionette.add_crowd_arms"
    bl_label = "Add Arms"

    def run(self, context: Any) -> None:
        crowd_list.selected(context.scene).arms.add()
        context.scene.update_tag()


class AddCircle(NeedsCrowd, bpy.types.Operator):
    """Add a circle at the 3D cursor, which the crowd keeps out of"""

    bl_idname = "marionette.add_crowd_circle"
    bl_label = "Add Circle to Avoid"

    def run(self, context: Any) -> None:
        crowd_edits.avoid_cursor(context.scene, crowd_list.selected(context.scene).name)


class KeyManner(NeedsCrowd, bpy.types.Operator):
    """Key the crowd's manner from this frame on. With no aggression it stands and waits"""

    bl_idname = "marionette.key_crowd_manner"
    bl_label = "Key Manner"

    def run(self, context: Any) -> None:
        crowd_list.key_manner(crowd_list.selected(context.scene), MannerKey(context.scene.frame_current))
        context.scene.update_tag()


class RemoveRow(NeedsCrowd, bpy.types.Operator):
    """Remove this from the crowd"""

    bl_idname = "marionette.remove_crowd_row"
    bl_label = "Remove"

    listed: EnumProperty(items=_LISTS, options={"HIDDEN"})
    index: IntProperty(min=0, options={"HIDDEN"})

    def run(self, context: Any) -> None:
        crowd_list.remove_row(crowd_list.selected(context.scene), self.listed, self.index)


class MakeFighter(NeedsTake, bpy.types.Operator):
    """Make the selected extra a named fighter. It keeps its motion up to this frame, and you direct it from there"""

    bl_idname = "marionette.make_fighter"
    bl_label = "Make Named Fighter"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        if not (extra := crowd_playback.extra_of(context.scene, context.object)):
            raise MarionetteError("no extra is selected; click on one in the viewport")
        crowd_edits.make_fighter(context.scene, extra.name)


class BakeCrowds(NeedsTake, bpy.types.Operator):
    """Key every extra's bones, for a render farm without the add-on. The file grows large"""

    bl_idname = "marionette.bake_crowds"
    bl_label = "Bake Crowds"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        with jobs.blocking() as progress:
            crowd_playback.bake(context.scene, progress)


class UnbakeCrowds(NeedsTake, bpy.types.Operator):
    """Remove the extras' keys, and play them from the take again"""

    bl_idname = "marionette.unbake_crowds"
    bl_label = "Remove Baked Keys"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        crowd_playback.unbake(context.scene)
        crowd_playback.pose(context.scene)


CLASSES = (
    AddCrowd,
    RemoveCrowd,
    RestoreArea,
    AddArms,
    AddCircle,
    KeyManner,
    RemoveRow,
    MakeFighter,
    BakeCrowds,
    UnbakeCrowds,
)
