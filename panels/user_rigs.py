"""The Your Rigs panel, for the selected fighter."""

from typing import Any

import bpy

from ..backend.errors import MarionetteError
from ..backend.world.body.bodies import Body
from ..backend.world.body.performers.outfit import NO_OUTFIT, Clip, Outfit
from ..backend.world.body.performers.shields import can_carry
from ..backend.world.body.performers.weapons import kind_of, span_of
from ..marionette_blender.data import outfits
from ..marionette_blender.data.rigs import shown_name
from ..marionette_blender.fight import fighters
from ..marionette_blender.fight.fight_objects import objects_of
from ..marionette_blender.fight.user_rigs import target_of
from ..marionette_blender.timeline.keying import body_named
from .base import Closed, draw_text

_USUAL_SIZES = (0.4, 2.0)  # beyond these, a file may well have other units than metres
_NAME_START, _NAME_END = 4, 14  # characters of a long clip's name that are shown


class MARIONETTE_PT_targets(Closed, bpy.types.Panel):
    bl_label = "Your Rigs"

    def draw(self, context: Any) -> None:
        if not (body := context.scene.marionette.fighter):
            return
        try:
            outfit, fighter = outfits.read(objects_of(context.scene, body)), body_named(body)
        except MarionetteError:  # Simulate reports it, and the buttons below undo it
            outfit, fighter = NO_OUTFIT, None
        if target := target_of(context.scene, body):
            _draw_map(self.layout, context, body, target)
            if fighter and not _USUAL_SIZES[0] < fighter.scale < _USUAL_SIZES[1]:
                draw_text(
                    self.layout, context, f"Its legs are {fighter.scale:.2g} times as long as a {fighter.kind}'s."
                )
                self.layout.operator("marionette.fit_rig_size").body = body
        else:
            column, words = self.layout.column(align=True), f"Use Active Armature as {shown_name(body)}"
            column.operator("marionette.use_rig", text=words, translate=False).body = body
            by_hand = column.operator("marionette.use_rig", text="Map by Hand")
            by_hand.body, by_hand.by_hand = body, True
            if outfit.fitted_rig or not fighter:
                column.operator("marionette.clear_rig", text="Back to the Body's Own Build").body = body
        if not fighter or fighter.skeleton.weapon_points or outfit.weapon:
            column = self.layout.column(align=True)
            column.operator("marionette.set_weapon", text=_weapon_words(fighter, outfit), translate=False).body = body
            column.operator("marionette.attach_weapon").body = body
        if outfit.shield or (fighter and can_carry(fighters.kind_named(fighter.kind).skeleton)):
            _draw_shield(self.layout.column(align=True), body, outfit)
        _draw_clips(self.layout, body, outfit)


def _draw_shield(layout: Any, body: str, outfit: Outfit) -> None:
    icon = "CHECKBOX_HLT" if outfit.shield else "CHECKBOX_DEHLT"
    switch = layout.operator("marionette.set_shield", text="Shield", icon=icon)
    switch.body = body
    switch.has_shield = not outfit.shield
    layout.operator("marionette.attach_shield").body = body


def _weapon_words(fighter: Body | None, outfit: Outfit) -> str:
    if not (fighter and fighter.skeleton.weapon_points):
        return "Weapon: None" if fighter else "Weapon"
    kind = (outfit.weapon and outfit.weapon.kind) or kind_of(fighter.skeleton) or ""
    return f"Weapon: {kind.title()}, {sum(span_of(fighter.skeleton)):.2g} m" + ", Two Hands" * fighter.two_handed


def _draw_clips(layout: Any, body: str, outfit: Outfit) -> None:
    column = layout.column(align=True)
    column.operator("marionette.add_clip", icon="ADD").body = body
    row = column.row(align=True)
    row.operator("marionette.add_all_clips", icon="ACTION").body = body
    row.operator("marionette.add_clips_from_file", text="", icon="FILEBROWSER").body = body
    if not outfit.clips:
        return
    row = layout.row()
    row.alignment = "LEFT"
    icon = "CHECKBOX_HLT" if outfit.only_clips else "CHECKBOX_DEHLT"
    switch = row.operator("marionette.only_own_clips", icon=icon, emboss=False)
    switch.body, switch.on = body, not outfit.only_clips
    header, listed = layout.panel("marionette_clips")
    header.label(text=f"Clips: {len(outfit.clips)}", translate=False)
    header.operator("marionette.remove_all_clips", text="", icon="X").body = body
    if listed:
        column = listed.column(align=True)
        for clip in outfit.clips:
            _draw_clip(column, body, clip)


def _draw_clip(layout: Any, body: str, clip: Clip) -> None:
    split = layout.split(factor=0.55, align=True)
    split.label(text=_shortened(clip.name), translate=False)
    row = split.row(align=True)
    menu = row.operator_menu_enum("marionette.set_role", "role", text=clip.role.title() if clip.role else "Keyed")
    remove = row.operator("marionette.remove_clip", text="", icon="X", emboss=False)
    for button in (menu, remove):
        button.body, button.move = body, clip.name


def _shortened(name: str) -> str:
    """A library's names often begin alike, so it is their middle that goes."""
    return name if len(name) <= _NAME_START + _NAME_END else f"{name[:_NAME_START]}…{name[-_NAME_END:]}"


def _draw_map(layout: Any, context: Any, body: str, target: Any) -> None:
    objects, (header, bones) = objects_of(context.scene, body), layout.panel("marionette_map", default_closed=True)
    header.label(text=f"{shown_name(body)}: {target.name}", translate=False)
    header.operator("marionette.clear_rig", text="", icon="X").body = body
    if bones:
        bones.operator("marionette.apply_map").body = body
        column = bones.column(align=True)
        for entry in objects.bones:
            row = column.split(factor=0.33, align=True)  # wide enough to show a name's side
            row.label(text=entry.name, translate=False)
            is_made_up = bool(entry.bone) and entry.bone.rpartition(" (")[0] in target.data.bones
            row.prop_search(entry, "bone", target.data, "bones", text="", results_are_suggestions=is_made_up)
    if objects.warning:
        draw_text(layout, context, objects.warning)
    if nearest := objects.outfit.nearest:
        words = f"Play as {shown_name(nearest)}, Which Is Nearer"
        layout.operator("marionette.use_nearest_body", text=words, icon="INFO", translate=False).body = body


CLASSES = (MARIONETTE_PT_targets,)
