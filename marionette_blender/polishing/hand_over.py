"""Hand Over: a fighter's take becomes keys on its rig's controls, which are then the animator's to polish."""

import math
import zlib
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.world.exchange.sparse_keys.landmarks import runs_of
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import UP, unit
from ...backend.world.planner.hits import sides_of
from ...backend.world.take.take import Take
from ..controls import handing, layers
from ..controls.layout import TakeRig
from ..controls.matching import Stance
from ..controls.seams import Seams
from ..controls.thinning import Timing
from ..data import baking, rigs, units
from ..fight import fighters, takes, user_rigs
from ..fight.own import rig_fits, rig_reading, weapon_drops
from ..fight.played import shown_rig
from ..service import jobs
from . import take_rigs

ALL, RANGE, CHANGED = "ALL", "RANGE", "CHANGED"  # the frames that a button hands over
TOLERANCES = (0.001, 0.2)  # metres: the least and the most
_DIGITS = 4  # of a joint's place in metres, by which a frame of the take is recognised


def hand_over(
    scene: Any, body: str, tolerance: float, first: int | None = None, last: int | None = None, blend: int = 0
) -> Any:
    """Key the selected take on the controls of a fighter's rig, and return the Blender action.

    No joint strays by more than `tolerance` metres. Keys outside the frames `first` to `last` go on playing as they
    do, and the new motion eases out of them over `blend` frames.
    """
    take = takes.load(scene)
    place = _place_in(scene, take, body)
    bounds = int(take.frames[0]), int(take.frames[-1])
    first = bounds[0] if first is None else first
    last = bounds[1] if last is None else last
    _check_request(take, tolerance, (first, last), blend)
    rig = _ready_rig(scene, take.names[place])
    with jobs.blocking() as progress, units.as_baked(scene), rig_fits.unchanged_by_controls(scene, take.names[place]):
        take_rig, legs = take_rigs.describe(scene, take.cast[place], rig)
        seams = handing.seams_for(rig, first, last, bounds, blend)
        timing = _timing(scene, take, place, take_rig, legs, seams)
        name = f"{rigs.shown_name(take.names[place])} Hand Over"
        switches = take_rigs.rigify_switches(rig)
        request = handing.Request(take_rig, switches, seams, timing, tolerance, take.choreography.fps, name)
        action = handing.hand_over(request, progress)
    _record_frames(action, take, place, seams.frames[~seams.is_kept])
    handing.fit_to_take(rig, take.frames)
    weapon_drops.hand_over(scene, take, place, seams.frames[~seams.is_kept])
    bpy.context.view_layer.update()
    return action


def hand_over_as_set(scene: Any, body: str, frames: str) -> None:
    """Hand over ALL frames, the scene's RANGE or the CHANGED ones, with the settings in the sidebar."""
    fight = scene.marionette
    ends = (fight.note_first, fight.note_last) if frames == RANGE else (None, None)
    if frames == CHANGED:
        _handed_over_rig(scene, body)
        if (changed := changed_frames(scene, fighters.find(scene, body).name)) is None:
            raise MarionetteError(f"the take has not changed since {body} was handed over")
        ends = changed
    tolerance = round(fight.hand_over_tolerance / 100, 6)
    hand_over(scene, body, tolerance, ends[0], ends[1], fight.hand_over_blend)


def take_back(scene: Any, body: str) -> None:
    """The fighter's rig plays the take again. The Blender action stays in the file."""
    rig = _handed_over_rig(scene, body)
    _check_mode(rig)
    with rig_fits.unchanged_by_controls(scene, body):
        layers.take_back(rig)
    weapon_drops.follow_hand_over(scene, fighters.find(scene, body).name)


def toggle_take(scene: Any, body: str) -> None:
    """Set the fighter's hand-over aside, so that the take under it is seen, or play it again."""
    rig = _handed_over_rig(scene, body)
    layers.set_playing(rig, not layers.is_playing(rig))
    weapon_drops.follow_hand_over(scene, fighters.find(scene, body).name)


def _handed_over_rig(scene: Any, body: str) -> Any:
    name = fighters.find(scene, body).name
    rig = shown_rig(scene, name)
    if layers.player_of(rig) is None:
        raise MarionetteError(f"{name} has not been handed over; click Hand Over first")
    return rig


def changed_frames(scene: Any, body: str) -> tuple[int, int] | None:
    """Return the first and the last handed-over frame on which the selected take is no longer what was handed over."""
    player = layers.player_of(shown_rig(scene, body))
    take = takes.load(scene)
    if player is None or body not in take.names:
        return None
    recorded = _recorded(player.action)
    marks = _marks(take, take.names.index(body))
    changed = [frame for frame, mark in marks.items() if recorded.get(frame, mark) != mark]
    return (changed[0], changed[-1]) if changed else None


def _place_in(scene: Any, take: Take, body: str) -> int:
    name = fighters.find(scene, body).name
    if name not in take.names:
        raise MarionetteError(f"the selected take was made without {name}; click Simulate, then Hand Over")
    return take.names.index(name)


def _check_request(take: Take, tolerance: float, frames: tuple[int, int], blend: int) -> None:
    if not (isinstance(tolerance, int | float) and TOLERANCES[0] <= tolerance <= TOLERANCES[1]):
        raise MarionetteError(f"a tolerance of {tolerance!r} cannot be kept; give {TOLERANCES[0]} to {TOLERANCES[1]} m")
    for number in (*frames, blend):
        if not isinstance(number, int | np.integer):
            raise MarionetteError(f"{number!r} is not a whole number of frames")
    if take.row_of(frames[0]) > take.row_of(frames[1]):
        raise MarionetteError(f"the range {frames[0]} to {frames[1]} ends before it begins; swap its ends")
    if blend < 0:
        raise MarionetteError(f"a blend of {blend} frames is not possible; give 0 or more")


def _ready_rig(scene: Any, name: str) -> Any:
    rig = shown_rig(scene, name)
    player = baking.take_player(rig) if rig else None
    if jobs.is_busy():
        raise MarionetteError("a take is still being simulated; wait for it or cancel it, then click Hand Over")
    if not isinstance(player, bpy.types.NlaStrip) or player.action[baking.BAKED] != scene.marionette.take.get("id"):
        raise MarionetteError(f"the armature of {name} is missing or has lost its take; click Simulate, then Hand Over")
    animation = rig.animation_data
    track = next(track for track in animation.nla_tracks if player in track.strips[:])
    is_passed_over = any(other.is_solo for other in animation.nla_tracks if other != track)
    if track.mute or player.mute or is_passed_over or not animation.use_nla:
        raise MarionetteError(f"{rig.name!r} does not play its take; unmute the track {track.name!r} in the NLA editor")
    _check_mode(rig)
    user_rigs.check_armature(rig)
    return rig


def _check_mode(rig: Any) -> None:
    if rig.mode == "EDIT" or (rig.animation_data and rig.animation_data.use_tweak_mode):
        raise MarionetteError(f"{rig.name!r} is in Edit Mode, or a strip of it is being tweaked; leave that mode first")


def _timing(scene: Any, take: Take, place: int, take_rig: TakeRig, legs: dict[str, int], seams: Seams) -> Timing:
    frames = np.clip(seams.frames, take.frames[0], take.frames[-1])
    hits = [hit.frame for hit in take.choreography.hits if place in sides_of(hit, take.cast)]
    touches = (each.step for each in take.contacts if place in (each.by, each.on))
    shown = [math.ceil(round(float(take.choreography.frame_at(step)), 6)) for step in touches]
    unkeyed = [frame for frame in shown if all(abs(frame - hit) > 1 for hit in hits)]
    into_rig = np.linalg.inv(rig_reading.world_of(scene, take_rig.rig)[:3, :3])
    stances = {}
    for chain in (chain for chain in take_rig.chains if chain.is_leg):
        stance = _stance(take, place, legs.get(chain.name), frames)
        stances[chain.name] = stance._replace(normals=unit(axes.to_blender(stance.normals) @ into_rig.T))
    return Timing(np.isin(seams.frames, hits + unkeyed), stances, seams.is_kept)


def _stance(take: Take, place: int, leg: int | None, frames: Array) -> Stance:
    """A foot is planted between two steps on which it is, and down within half a step of one.

    A leg that the body lacks is neither.
    """
    normals = np.tile(UP, (len(frames), 1))
    if leg is None:
        return Stance(np.zeros(len(frames), bool), np.zeros(len(frames), bool), normals)
    motion = take.bodies[place]
    steps = np.array([take.choreography.step_at(frame) for frame in frames.tolist()])

    def planted_on(rows: Array) -> Array:
        return motion.planted[:, leg].take(rows.astype(int), mode="clip")

    is_planted = planted_on(np.floor(steps)) & planted_on(np.ceil(steps))
    is_down = planted_on(np.floor(steps + 0.5)) | planted_on(np.ceil(steps - 0.5))
    toes = motion.scene_points[frames - take.frames[0], take.cast[place].skeleton.toes[leg]]
    ground = take.terrain.on(frames).ground(toes, toes[:, 1])
    for run in runs_of(is_planted):
        if np.isfinite(ground.height[run]).all():
            normals[run] = ground.normal[run].mean(0)
    return Stance(is_planted, is_down, normals)


@lru_cache(maxsize=4)
def _marks(take: Take, place: int) -> dict[int, int]:
    """Return a number for each frame, which changes with the fighter's pose there."""
    rounded = np.rint(take.bodies[place].scene_points * 10**_DIGITS).astype(np.int64)
    return {frame: zlib.crc32(row.tobytes()) >> 1 for frame, row in zip(take.frames.tolist(), rounded, strict=True)}


def _recorded(action: Any) -> dict[int, int]:
    record = action[layers.HANDED_OVER]
    return dict(zip(record.get("frames", ()), record.get("marks", ()), strict=True))


def _record_frames(action: Any, take: Take, place: int, frames: Array) -> None:
    marks = _marks(take, place)
    recorded = _recorded(action) | {frame: marks[frame] for frame in frames.tolist()}
    action[layers.HANDED_OVER].update({"frames": list(recorded), "marks": list(recorded.values())})
