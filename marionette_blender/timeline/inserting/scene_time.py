"""Moves all that a scene has in time, other than the fight's own lists, so that it stays in step across a cut."""

from typing import Any

import bpy
import numpy as np

from ...data import baking
from ...data.curves import curves_of
from ...data.datablocks import used_by
from .cuts import Cut

_OF_SEQUENCER = "sequence_editor."  # how such a curve's path begins. Blender moves those keys with their strip


def move_scene(scene: Any, cut: Cut) -> int:
    """Returns how many keyed frames and strips lay within removed frames, and so are gone."""
    gone, moved_curves = 0, set[int]()
    for block in (block for block in used_by(scene) if block.is_editable):
        if getattr(block, "animation_data", None):
            gone += _move_animation(block.animation_data, cut, moved_curves)
        _move_start_frames(block, cut)
        gone += _move_drawings(block, cut)
    return gone + _move_sequencer(scene, cut)


def _move_animation(animation: Any, cut: Cut, moved_curves: set[int]) -> int:
    """Takes are left alone, since they are simulated again."""
    gone = _move_action(animation, cut, moved_curves) if _is_animators(animation.action) else 0
    for track in animation.nla_tracks:
        strips = [strip for strip in track.strips if not (strip.action and strip.action.get(baking.BAKED))]
        for strip in reversed(strips) if cut.by > 0 else strips:  # so that each has room to move
            if strip.frame_start >= cut.frame:
                strip.frame_start_ui = max(strip.frame_start + cut.by, cut.frame)
            elif strip.frame_end >= cut.frame and _plays_plainly(strip):
                offset = round(strip.action_frame_start - strip.frame_start)
                gone += _move_action(strip, Cut(cut.frame + offset, cut.by), moved_curves)
                strip.action_frame_end = max(strip.action_frame_end + cut.by, cut.frame + offset - 1)
    return gone


def _is_animators(action: Any) -> bool:
    return bool(action) and action.is_editable and not action.get(baking.BAKED)


def _plays_plainly(strip: Any) -> bool:
    """Once, forwards and at its own speed, with a Blender action that nothing else plays."""
    if not _is_animators(strip.action) or strip.action.users - strip.action.use_fake_user > 1:
        return False
    return strip.scale == strip.repeat == 1 and not strip.use_reverse


def _move_action(player: Any, cut: Cut, moved_curves: set[int]) -> int:
    removed: set[int] = set()
    for curve in curves_of(player):
        if curve.as_pointer() not in moved_curves and not curve.data_path.startswith(_OF_SEQUENCER):
            moved_curves.add(curve.as_pointer())
            removed |= _move_keys(curve, cut)
    player.action.update_tag()
    return len(removed)


def _move_keys(curve: Any, cut: Cut) -> set[int]:
    """Returns the frames of those that it removed."""
    points = curve.keyframe_points
    places = np.empty((len(points), 2), np.float32)
    points.foreach_get("co", places.ravel())
    frames = np.rint(places[:, 0]).astype(int)
    for index in np.flatnonzero(removed := cut.removes(frames))[::-1].tolist():
        points.remove(points[index], fast=True)
    for name in ("co", "handle_left", "handle_right"):
        places = np.empty((len(points), 2), np.float32)
        points.foreach_get(name, places.ravel())
        places[frames[~removed] >= cut.frame, 0] += cut.by
        points.foreach_set(name, places.ravel())
    curve.update()
    return set(frames[removed].tolist())


def _move_start_frames(block: Any, cut: Cut) -> None:
    """Particles, movie clips and moving textures have a first frame in place of keys."""
    if isinstance(block, bpy.types.ParticleSettings):
        first, last = cut.first(block.frame_start), cut.first(block.frame_end)
        block.frame_start, block.frame_end = first, last
    elif isinstance(block, bpy.types.MovieClip):
        block.frame_start = cut.first(block.frame_start)
    elif isinstance(block, bpy.types.NodeTree):
        for player in (node.image_user for node in block.nodes if hasattr(node, "image_user")):
            player.frame_start = cut.first(player.frame_start)


def _move_drawings(block: Any, cut: Cut) -> int:
    """Grease Pencil's and annotations'. Returns how many were removed."""
    gone = 0
    for frames in (layer.frames for layer in getattr(block, "layers", ()) if hasattr(layer, "frames")):
        numbers = sorted((each.frame_number for each in frames), reverse=cut.by > 0)
        for number in (number for number in numbers if number >= cut.frame):
            drawing = next(each for each in frames if each.frame_number == number)
            is_by_number = hasattr(frames, "move")  # from Blender 4.3 on, for Grease Pencil
            if cut.removes(number):
                frames.remove(number if is_by_number else drawing)
                gone += 1
            elif is_by_number:
                frames.move(number, number + cut.by)
            else:
                drawing.frame_number = number + cut.by
    return gone


def _move_sequencer(scene: Any, cut: Cut) -> int:
    """A strip across the cut is split there, so that its later part stays in step. Returns how many were removed."""
    if scene.sequence_editor is None:
        return 0
    strips = scene.sequence_editor.strips if bpy.app.version >= (4, 4) else scene.sequence_editor.sequences

    def placed() -> list[Any]:
        """An effect on other strips follows those by itself."""
        return [strip for strip in strips if not getattr(strip, "input_count", 0)]

    for frame in {cut.frame, cut.resumes}:
        for strip in [each for each in placed() if each.frame_final_start < frame < each.frame_final_end]:
            if strip.frame_final_end > frame:  # it may have been split with another, to which an effect joins it
                strip.split(frame, "SOFT")
    removed = [strip for strip in placed() if cut.removes(strip.frame_final_start)]
    for strip in removed:
        strips.remove(strip)
    later = [strip for strip in placed() if strip.frame_final_start >= cut.frame]
    for strip in sorted(later, key=lambda strip: strip.frame_final_start, reverse=cut.by > 0):
        strip.frame_start += cut.by
    return len(removed)
