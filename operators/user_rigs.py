# mypy: disable-error-code="valid-type"
"""Play the fight with the animator's own rigs, weapons and clips."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from ..backend.errors import MarionetteError
from ..backend.world.body.clip_names import KEYED
from ..backend.world.body.performers.outfit import ANY_PART, UNARMED, WEAPON_LENGTHS, Weapon
from ..backend.world.body.rigs.libraries import Library
from ..backend.world.body.ways import WEAPON_KINDS
from ..marionette_blender.data import baking, outfits
from ..marionette_blender.fight import fighters, outfit_edits, playback, user_rigs
from ..marionette_blender.fight.fight_objects import objects_of
from ..marionette_blender.fight.own import rig_reading
from ..marionette_blender.fight.properties.menus import ROLE_WORDS
from ..marionette_blender.timeline import fighter_edits
from ..marionette_blender.timeline.keying import body_named
from .base import RELATIVE_PATHS, Browsing, ForFighter, NeedsFight

_GRIPS = {"AUTO": None, "ONE": False, "TWO": True}


class ForBody(ForFighter):
    bl_options = {"UNDO"}

    def show(self, scene: Any) -> None:
        name = body_named(self.body).name
        playback.show_on_target(scene, name)
        user_rigs.dress(scene, body_named(name))
        if warning := objects_of(scene, name).warning:
            self.report({"WARNING"}, warning)
        elif nearest := objects_of(scene, name).outfit.nearest:
            self.report(
                {"INFO"}, f"This rig is built more like the {nearest}; click Play as {nearest.title()} to try it"
            )


class UseRig(ForBody, bpy.types.Operator):
    """Simulate this fighter with the active armature's size, build and mesh, and play it on that armature"""

    bl_idname = "marionette.use_rig"
    bl_label = "Use Active Armature"

    fit_size: BoolProperty(
        name="Fit Size", description="Scale it, if its legs are far from this body's length", options={"SKIP_SAVE"}
    )

    by_hand: BoolProperty(
        name="Map by Hand", description="Start from an empty map, and choose each bone yourself", options={"SKIP_SAVE"}
    )

    def run(self, context: Any) -> None:
        active = context.view_layer.objects.active
        fit_size = self.fit_size if self.properties.is_property_set("fit_size") else None
        user_rigs.assign(context.scene, body_named(self.body), _armature_of(active), fit_size, self.by_hand)
        if not self.by_hand:
            self.show(context.scene)


class UseNearestBody(ForBody, bpy.types.Operator):
    """Give the fighter the body that its rig is built most like, with that body's actions"""

    bl_idname = "marionette.use_nearest_body"
    bl_label = "Play as the Nearest Body"

    def run(self, context: Any) -> None:
        scene, objects = context.scene, objects_of(context.scene, body_named(self.body).name)
        if not ((target := user_rigs.target_of(scene, self.body)) and objects.outfit.nearest):
            raise MarionetteError(f"{self.body} has the body that is nearest to its rig already, or has no rig")
        fighter_edits.change_body(scene, self.body, objects.outfit.nearest)
        user_rigs.assign(scene, body_named(self.body), target)
        self.show(scene)


class FitSize(ForBody, bpy.types.Operator):
    """Scale the rig until its legs are as long as the body's. Clearing the rig gives it its own size back"""

    bl_idname = "marionette.fit_rig_size"
    bl_label = "Scale to the Body's Size"

    def run(self, context: Any) -> None:
        user_rigs.assign(context.scene, body_named(self.body), user_rigs.target_of(context.scene, self.body), True)
        self.show(context.scene)


class ApplyMap(ForBody, bpy.types.Operator):
    """Read the rig and its weights again, and key it with the map as it is now"""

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
        user_rigs.give_back(context.scene, fighters.find(context.scene, self.body).name)
        outfit_edits.show_shield(context.scene, self.body)


class ForHunter(NeedsFight):
    bl_options = {"UNDO"}

    body: StringProperty(description="A fighter's name", default="hunter", options={"HIDDEN", "SKIP_SAVE"})


class AttachWeapon(ForHunter, bpy.types.Operator):
    """Put the active object into the fighter's hand. Its origin is the grip, and its shape sets the reach"""

    bl_idname = "marionette.attach_weapon"
    bl_label = "Attach Active Object as Weapon"

    def run(self, context: Any) -> None:
        user_rigs.attach_weapon(context.scene, body_named(self.body), context.view_layer.objects.active)


class SetWeapon(ForHunter, bpy.types.Operator):
    """Choose what the fighter holds, and with how many hands"""

    bl_idname = "marionette.set_weapon"
    bl_label = "Set Weapon"

    kind: EnumProperty(
        name="Weapon",
        items=[
            ("KEEP", "As It Is", "Only change its kind and the grip"),
            ("USUAL", "By Kind", "A generated weapon of the usual length for its kind"),
            ("LENGTH", "By Length", "A generated dagger, sword or spear"),
            ("OWN", "The Body's Own", "The sword that its actions were made with"),
            ("NONE", "Unarmed", "It gets a jab, a cross, a hook and a kick"),
        ],
        default="LENGTH",
    )
    length: FloatProperty(name="Length (m)", default=1.2, min=WEAPON_LENGTHS[0], max=WEAPON_LENGTHS[1], soft_max=4)
    weapon_kind: EnumProperty(
        name="Kind",
        description="What it is fought with as",
        items=[
            ("AUTO", "By Shape", "Going by its length and its outline"),
            *((kind.upper(), kind.title(), "") for kind in WEAPON_KINDS),
        ],
    )
    grip: EnumProperty(
        name="Grip",
        items=[
            ("AUTO", "By Kind", "Two hands for a greatsword or a spear, unless the fighter has a shield"),
            ("ONE", "One Hand", ""),
            ("TWO", "Two Hands", ""),
        ],
    )

    def invoke(self, context: Any, event: Any) -> set[str]:
        weapon = outfits.read(objects_of(context.scene, self.body)).weapon or Weapon()
        self.kind, self.length = "KEEP" if weapon.fitted else "LENGTH", weapon.length or self.length
        if weapon.kind and not (weapon.fitted or weapon.length):
            self.kind = "USUAL"
        self.weapon_kind = (weapon.kind or "auto").upper()
        self.grip = next(name for name, value in _GRIPS.items() if value is weapon.two_handed)
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Any) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "kind")
        if self.kind == "LENGTH":
            self.layout.prop(self, "length")
        if self.kind not in ("OWN", "NONE"):
            self.layout.prop(self, "weapon_kind")
            self.layout.prop(self, "grip")

    def run(self, context: Any) -> None:
        metres = round(self.length, 4) if self.kind == "LENGTH" else None
        kind = None if self.weapon_kind == "AUTO" else self.weapon_kind.lower()
        held = Weapon(metres, two_handed=_GRIPS[self.grip], kind=kind)
        chosen = {"OWN": None, "NONE": UNARMED}.get(self.kind, held)
        outfit_edits.set_weapon(context.scene, self.body, chosen, is_new=self.kind == "USUAL")


class SetShield(ForHunter, bpy.types.Operator):
    """Give the fighter a round shield on its free arm, or take its shield away"""

    bl_idname = "marionette.set_shield"
    bl_label = "Set Shield"

    has_shield: BoolProperty(name="Shield", default=True, options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        outfit_edits.set_shield(context.scene, self.body, self.has_shield)


class AttachShield(ForHunter, bpy.types.Operator):
    """Put the active object on the fighter's free forearm. Its shape is what takes the blows"""

    bl_idname = "marionette.attach_shield"
    bl_label = "Attach Active Object as Shield"

    def run(self, context: Any) -> None:
        outfit_edits.attach_shield(context.scene, self.body, context.view_layer.objects.active)


def _action_names(operator: Any, context: Any, typed: str) -> list[str]:
    return [] if operator.filepath else [each.name for each in bpy.data.actions if not each.get(baking.BAKED)]


def _part_names(operator: Any, context: Any, typed: str) -> list[str]:
    skeleton = body_named(operator.body).skeleton
    return [skeleton.names[joint] for joint in skeleton.leaves[::-1]]


class AddClip(ForHunter, bpy.types.Operator):
    """Make a Blender action one of this fighter's moves. It can be for any armature in the scene, or in a file"""

    bl_idname = "marionette.add_clip"
    bl_label = "Add Action as Move"

    action: StringProperty(
        name="Action", search=_action_names, search_options={"SORT", "SUGGESTION"}, options={"SKIP_SAVE"}
    )
    filepath: StringProperty(
        name="From File", description="Empty: from this file", subtype="FILE_PATH", options=RELATIVE_PATHS
    )
    move: StringProperty(name="Name", description="Of the move. Empty: the action's", options={"SKIP_SAVE"})
    kind: EnumProperty(
        name="Plays",
        items=[
            ("ONCE", "Once", ""),
            ("LOOP", "In a Loop", "Until the next key"),
            ("ATTACK", "As an Attack", "It can be keyed as a hit"),
        ],
        options={"SKIP_SAVE"},
    )
    impact: FloatProperty(
        name="Impact",
        description="A frame of the action. 0: where it strikes furthest",
        step=100,
        precision=0,
        options={"SKIP_SAVE"},
    )
    part: StringProperty(
        name="Strikes With",
        description="Empty: the weapon, or whatever is quickest",
        search=_part_names,
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Any, event: Any) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, width=380)

    def draw(self, context: Any) -> None:
        self.layout.use_property_split = True
        for name in ("action", "filepath", "move", "kind", *["impact", "part"] * (self.kind == "ATTACK")):
            self.layout.prop(self, name)

    def run(self, context: Any) -> None:
        file = Path(bpy.path.abspath(self.filepath)) if self.filepath else None
        impact: float | None = None
        part: str | None = None
        if self.kind == "ATTACK":
            impact = self.impact or None
            part = self.part or (None if impact else ANY_PART)
        move = outfit_edits.add_clip(
            context.scene, self.body, self.action, self.move, file, impact, part, loop=self.kind == "LOOP"
        )
        self.report({"INFO"}, f"{move} is now among {self.body}'s actions")


class AddAllClips(ForHunter, bpy.types.Operator):
    """Make moves of all the Blender actions of this fighter's rig, or else of the active armature, and suggest roles"""

    bl_idname = "marionette.add_all_clips"
    bl_label = "Add All Actions"

    def run(self, context: Any) -> None:
        name = body_named(self.body).name
        rig = user_rigs.target_of(context.scene, name) or _armature_of(context.view_layer.objects.active)
        _report_library(self, outfit_edits.add_all_clips(context.scene, name, rig))


class AddClipsFromFile(Browsing, ForHunter, bpy.types.Operator):
    """Make moves of all the Blender actions in a .blend, glTF, FBX or BVH file, and suggest roles"""

    bl_idname = "marionette.add_clips_from_file"
    bl_label = "Add All Actions from File"

    filter_glob: StringProperty(default="*.blend;*.glb;*.gltf;*.fbx;*.bvh", options={"HIDDEN"})

    def run(self, context: Any) -> None:
        file = Path(bpy.path.abspath(self.filepath))
        _report_library(self, outfit_edits.add_all_clips(context.scene, self.body, file=file))


class SetRole(ForHunter, bpy.types.Operator):
    """Say what this clip is for. A free fighter chooses among the clips that have a role"""

    bl_idname = "marionette.set_role"
    bl_label = "Role"

    move: StringProperty(options={"HIDDEN"})
    role: EnumProperty(name="Role", items=[(role, *words) for role, words in ROLE_WORDS.items()])

    def run(self, context: Any) -> None:
        outfit_edits.set_role(context.scene, self.body, self.move, None if self.role == KEYED else self.role)


class OnlyOwnClips(ForHunter, bpy.types.Operator):
    """A free fighter chooses no learned action of a role that one of its clips has"""

    bl_idname = "marionette.only_own_clips"
    bl_label = "Only Own Clips"

    on: BoolProperty(default=True, options={"HIDDEN", "SKIP_SAVE"})

    def run(self, context: Any) -> None:
        outfit_edits.set_only_clips(context.scene, self.body, self.on)


class RemoveClip(ForHunter, bpy.types.Operator):
    """Take this move away from the fighter. The Blender action stays"""

    bl_idname = "marionette.remove_clip"
    bl_label = "Remove Move"

    move: StringProperty(options={"HIDDEN"})

    def run(self, context: Any) -> None:
        outfit_edits.remove_clip(context.scene, self.body, self.move)


class RemoveAllClips(ForHunter, bpy.types.Operator):
    """Take all of its clips away from the fighter. The Blender actions stay"""

    bl_idname = "marionette.remove_all_clips"
    bl_label = "Remove All Clips"

    def run(self, context: Any) -> None:
        outfit_edits.remove_all_clips(context.scene, self.body)


def _report_library(operator: Any, library: Library) -> None:
    words = f"Added {len(library.clips)} moves, {sum(bool(clip.role) for clip in library.clips)} of them with a role"
    if library.skipped:
        words += f". Left out as poses, or as not about fighting: {', '.join(library.skipped)}"
    operator.report({"INFO"}, words)


def _armature_of(item: Any) -> Any:
    """An importer leaves a character's mesh or its parent active as often as its armature."""
    if item is None or item.type == "ARMATURE":
        return item
    near = (item.find_armature(), item.parent, *item.children_recursive)
    return next((each for each in near if each and each.type == "ARMATURE"), item)


CLASSES = (
    UseRig,
    UseNearestBody,
    FitSize,
    ApplyMap,
    ClearRig,
    AttachWeapon,
    SetWeapon,
    SetShield,
    AttachShield,
    AddClip,
    AddAllClips,
    AddClipsFromFile,
    SetRole,
    OnlyOwnClips,
    RemoveClip,
    RemoveAllClips,
)
