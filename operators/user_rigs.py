# mypy: disable-error-code="valid-type"
"""Play the fight on the animator's own rigs."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..marionette_blender.fight import playback, rig_reading, user_rigs
from ..marionette_blender.fight.fight_objects import objects_of
from ..marionette_blender.timeline.keying import body_named
from .base import ForFighter, NeedsFight


class ForBody(ForFighter):
    bl_options = {"UNDO"}

    def show(self, scene: Any) -> None:
        name = body_named(self.body).name
        playback.show_on_target(scene, name)
        user_rigs.show_generated(scene, name, user_rigs.target_of(scene, name) is None)
        if warning := objects_of(scene, name).warning:
            self.report({"WARNING"}, warning)


class UseRig(ForBody, bpy.types.Operator):
    """Play this fighter on the active armature, from now on"""

    bl_idname = "marionette.use_rig"
    bl_label = "Use Active Armature"

    fit_size: BoolProperty(
        name="Fit Size", description="Scale it, if its legs are far from this body's length", default=True
    )

    by_hand: BoolProperty(
        name="Map by Hand", description="Start from an empty map, and choose each bone yourself", options={"SKIP_SAVE"}
    )

    def run(self, context: Any) -> None:
        active = context.view_layer.objects.active
        user_rigs.assign(context.scene, body_named(self.body), active, self.fit_size, self.by_hand)
        if not self.by_hand:
            self.show(context.scene)


class ApplyMap(ForBody, bpy.types.Operator):
    """Key the rig again, with the map as it is now"""

    bl_idname = "marionette.apply_map"
    bl_label = "Apply Map"

    def run(self, context: Any) -> None:
        if user_rigs.target_of(context.scene, self.body):
            rig_reading.forget()
            user_rigs.apply_map(context.scene, body_named(self.body))
        self.show(context.scene)


class ClearRig(ForBody, bpy.types.Operator):
    """Go back to the generated body. Your rig gets its pose and its own animation back"""

    bl_idname = "marionette.clear_rig"
    bl_label = "Clear Rig"

    def run(self, context: Any) -> None:
        user_rigs.clear(context.scene, body_named(self.body))


class AttachWeapon(NeedsFight, bpy.types.Operator):
    """Put the active object into the fighter's hand. Its origin is the grip"""

    bl_idname = "marionette.attach_weapon"
    bl_label = "Attach Active Object as Weapon"
    bl_options = {"UNDO"}

    body: StringProperty(description="A fighter's name", default="hunter", options={"HIDDEN", "SKIP_SAVE"})

    def run(self, context: Any) -> None:
        user_rigs.attach_weapon(context.scene, body_named(self.body), context.view_layer.objects.active)


CLASSES = (UseRig, ApplyMap, ClearRig, AttachWeapon)
