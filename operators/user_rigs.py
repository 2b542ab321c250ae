# mypy: disable-error-code="valid-type"
"""Play the fight on the animator's own rigs."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from ..backend.world.state import BODIES
from ..marionette_blender.fight import playback, rig_reading, user_rigs
from ..marionette_blender.timeline.keying import body_named
from .base import NeedsFight


class ForBody(NeedsFight):
    bl_options = {"UNDO"}

    body: EnumProperty(items=[(name, name.title(), "") for name in BODIES], options={"HIDDEN"})

    def show(self, scene: Any) -> None:
        playback.show_on_target(scene, self.body)
        user_rigs.show_generated(scene, self.body, user_rigs.target_of(scene, self.body) is None)
        if warning := getattr(scene.marionette, self.body).warning:
            self.report({"WARNING"}, warning)


class UseRig(ForBody, bpy.types.Operator):
    """Play this body on the active armature, from now on"""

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
    """Put the active object into the hunter's hand. Its origin is the grip"""

    bl_idname = "marionette.attach_weapon"
    bl_label = "Attach Active Object as Weapon"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        user_rigs.attach_weapon(context.scene, body_named("hunter"), context.view_layer.objects.active)


CLASSES = (UseRig, ApplyMap, ClearRig, AttachWeapon)
