"""Directing a fight from a script. docs/reference/scripting.md describes it."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import bpy

from ..backend.errors import MarionetteError, suggest, warn
from ..backend.world.body.performers.outfit import UNARMED, Weapon
from ..backend.world.body.ways import WEAPON_KINDS
from ..backend.world.choreography.choreography import (
    BOTH,
    OPPONENT,
    TRAVEL,
    ActionKey,
    Choreography,
    Hit,
    PathKey,
    TargetKey,
)
from ..backend.world.choreography.fighters import find_fighter
from ..backend.world.choreography.file import check_fly_key
from ..backend.world.choreography.grabs import Grab
from ..backend.world.choreography.story import MANNERS
from ..backend.world.exchange.export_options import ExportOptions
from ..backend.world.report.report import Report, build_report
from ..backend.world.report.spans import Span, action_spans
from ..backend.world.take.take import Take
from ..backend.world.terrain.source import TerrainSource
from .data import units
from .data.curves import remove_keys
from .editing import cutting, sending, shot_cameras
from .export import exporting
from .export.clips import cuts_in
from .fight import cameras, fighters, inspection, outfit_edits, playback, played, roster, takes, user_rigs
from .fight.crowds import crowd_list, crowd_playback
from .fight.fight_objects import create_fight, drop_to_ground, mark_objects, wait_at_starts, walk_to
from .fight.ground import scene_terrain
from .fight.properties import HEADINGS
from .fight.properties.note_settings import NOTE_KINDS
from .painting import paint_tasks
from .polishing import hand_over
from .props import prop_list
from .service import jobs
from .service.last_warnings import last_warnings
from .simulation import (
    beat_lists,
    choreography_files,
    crowd_edits,
    grab_edits,
    prop_edits,
    range_edits,
    take_list,
    tasks,
    terrain_import,
)
from .timeline import fighter_edits, keying, note_edits, posing, story_edits, strip_edits
from .timeline import writing as writing
from .timeline.channels import ALONG, TARGET, Channels
from .timeline.reach_warnings import reach_warnings
from .timeline.reading import read_choreography


@dataclass(frozen=True)
class Exported:
    files: list[Path]
    warnings: list[str]  # where the files differ from the scene, or the take from the keys


class Fight:
    """The fight of the current scene, which gets one if it has none. Calls that simulate return when they are done."""

    def __init__(self) -> None:
        self._scene_id = bpy.context.scene.session_uid
        create_fight(bpy.context.scene)
        playback.reclaim(bpy.context.scene)

    @property
    def settings(self) -> Any:
        """`Scene.marionette`: terrain, seed, temperature, rules, auto and so on."""
        return self._scene.marionette

    @property
    def fighters(self) -> list[str]:
        return fighters.names_of(self._scene)

    def objects(self, body: str) -> Any:
        """The fighter's `rig`, `start` and `handle`, and your own rig as `target`."""
        return fighters.objects(fighters.find(self._scene, body))

    def add_fighter(
        self, body: str, name: str = "", team: str = "", scale: float = 1.0, at: tuple[float, ...] | None = None
    ) -> str:
        """`body` is one of the pack's, and `at` is where the fighter starts. Returns its name."""
        name = fighter_edits.add(self._scene, body, name, team, scale)
        if at is not None:
            terrain = scene_terrain(self._scene, _depsgraph())
            for marker in (self.objects(name).start, self.objects(name).handle):
                units.place(self._scene, marker, at)
                drop_to_ground(self._scene, marker, terrain)
            wait_at_starts(self._scene)
        return name

    def duplicate_fighter(self, body: str, name: str = "") -> str:
        return fighter_edits.duplicate(self._scene, body, name)

    def rename_fighter(self, body: str, name: str) -> None:
        roster.rename(fighters.find(self._scene, body), name)

    def change_fighter(
        self,
        name: str,
        body: str | None = None,
        team: str | None = None,
        scale: float | None = None,
        weight: float | None = None,
    ) -> None:
        """What is left out stays as it is."""
        fighter_edits.check_scale(1.0 if scale is None else scale)
        if weight is not None and not 0 <= weight <= 1:
            raise MarionetteError(f"a fighter's weight is {weight!r}; give 0 to 1")
        if body is not None:
            fighter_edits.change_body(self._scene, name, body)
        entry = fighters.find(self._scene, name)
        entry.team, entry.scale = entry.team if team is None else team, scale or entry.scale
        if weight is not None:
            entry.weight = weight

    def remove_fighter(self, body: str) -> None:
        fighter_edits.remove(self._scene, body)

    def bring_back(self, name: str) -> None:
        """A removed fighter, with its keys, its locks and the hits on it."""
        fighter_edits.bring_back(self._scene, name)

    def use_rig(self, body: str, armature: Any, fit_size: bool | None = None) -> None:
        """The fighter is simulated with your armature's size, build and mesh, and played on it."""
        user_rigs.assign(self._scene, keying.body_named(body), armature, fit_size)
        playback.show_on_target(self._scene, keying.body_named(body).name)
        user_rigs.dress(self._scene, keying.body_named(body))

    def set_weapon(self, body: str, weapon: Any, two_handed: bool | None = None, kind: str | None = None) -> None:
        """`weapon` is an object, a length in metres, a kind, "own" for the body's own, or None."""
        is_generated = isinstance(weapon, str) and weapon != "own"
        kind = weapon if is_generated else kind
        if kind not in (None, *WEAPON_KINDS):
            raise MarionetteError(f"there is no kind of weapon {kind!r}; {suggest(str(kind), WEAPON_KINDS)}")
        if isinstance(weapon, bpy.types.Object):
            user_rigs.attach_weapon(self._scene, keying.body_named(body), weapon)
            chosen: Weapon | None = Weapon(two_handed=two_handed, kind=kind)
        elif weapon is None:
            chosen = UNARMED
        elif weapon == "own":
            chosen = None
        else:
            chosen = Weapon(None if is_generated else weapon, two_handed=two_handed, kind=kind)
        outfit_edits.set_weapon(self._scene, body, chosen, is_new=is_generated)

    def set_shield(self, body: str, shield: Any = True) -> None:
        """`shield` is an object, True for a generated one, or False for none."""
        if isinstance(shield, bpy.types.Object):
            outfit_edits.attach_shield(self._scene, body, shield)
        elif shield in (True, False, None):
            outfit_edits.set_shield(self._scene, body, bool(shield))
        else:
            raise MarionetteError(f"{shield!r} is no shield; give an object, True or False")

    def add_clip(
        self,
        body: str,
        action: Any,
        name: str = "",
        file: str | os.PathLike[str] = "",
        impact: float | None = None,
        part: str | None = None,
        loop: bool = False,
        role: str | None = None,
    ) -> str:
        """`action` is a Blender action, or the name of one in the scene or the `file`. Returns the move's name."""
        path = Path(bpy.path.abspath(os.fspath(file))) if file else None
        return outfit_edits.add_clip(self._scene, body, action, name, path, impact, part, loop, role)

    def add_all_clips(self, body: str, rig: Any = None, file: str | os.PathLike[str] = "") -> dict[str, str | None]:
        """Add the Blender actions of an armature, by default the fighter's own, or of a `file`.

        Returns each new move's name with its suggested role.
        """
        path = Path(bpy.path.abspath(os.fspath(file))) if file else None
        return {clip.name: clip.role for clip in outfit_edits.add_all_clips(self._scene, body, rig, path).clips}

    def set_role(self, body: str, clip: str, role: str | None) -> None:
        """With a role, a free fighter chooses the clip. With None, only a key plays it."""
        outfit_edits.set_role(self._scene, body, clip, role)

    def only_own_clips(self, body: str, on: bool = True) -> None:
        """A free fighter then chooses no learned action of a role that one of its clips has."""
        outfit_edits.set_only_clips(self._scene, body, on)

    def remove_clip(self, body: str, name: str) -> None:
        outfit_edits.remove_clip(self._scene, body, name)

    def remove_all_clips(self, body: str) -> None:
        outfit_edits.remove_all_clips(self._scene, body)

    def import_terrain(
        self,
        path: str | os.PathLike[str],
        size: tuple[float, float] | None = None,
        height: float | None = None,
        up: str | None = None,
    ) -> Any:
        terrain_import.import_terrain(self._scene, TerrainSource(bpy.path.abspath(os.fspath(path)), up, size, height))
        return self.settings.terrain

    def mark(self, objects: Any, kind: str) -> None:
        """Say what an object, or each of several, is to a fighter: "ground", "obstacle", "neither" or "auto"."""
        mark_objects(
            self._scene, objects if isinstance(objects, Iterable) and not isinstance(objects, str) else [objects], kind
        )

    @property
    def props(self) -> list[str]:
        return [prop_list.name_of(entry) for entry in prop_list.listed(self._scene)]

    def add_prop(self, item: Any, mass: float | None = None) -> str:
        """Make an object a prop, or change a prop's `mass`, which is in kilograms. Returns its name."""
        return prop_edits.add(self._scene, item, mass)

    def remove_prop(self, prop: Any) -> None:
        """`prop` is its object or its name. The object stays in the scene."""
        prop_edits.remove(self._scene, prop)

    def carry(self, body: str, first: int, last: int, prop: Any, hand: str | None = None) -> None:
        """The fighter picks the prop up on the frame `first`, and lets go on `last`. `hand` is "left" or "right"."""
        prop_edits.carry(self._scene, body, (first, last), prop, hand)

    @property
    def crowds(self) -> list[str]:
        return self.settings.crowds.keys()

    def crowd(self, name: str) -> Any:
        """Its settings: `count`, `body`, `team`, `scale`, `looks`, `arms`, and its `area`, which is an object."""
        return crowd_list.find(self._scene, name)

    def add_crowd(
        self,
        name: str = "",
        body: str = "hunter",
        count: int = 30,
        area: crowd_edits.Corners | None = None,
        looks: Any = None,
        **fields: Any,
    ) -> str:
        """`looks` is a collection of rigs, and `fields` are a crowd's others in a choreography. Returns its name."""
        return crowd_edits.add(self._scene, name, body, count, area, looks=looks, **fields)

    def remove_crowd(self, name: str) -> None:
        crowd_edits.remove(self._scene, name)

    def crowd_manner(self, name: str, frame: int, **amounts: float) -> None:
        """Key a crowd's `aggression`, `wounded`, `tired` or `proud`, each from 0 to 1."""
        crowd_edits.key_manner(self._scene, name, frame, **amounts)

    def make_fighter(self, extra: str, frame: int | None = None) -> str:
        """Make an extra a named fighter, which keeps its motion up to that frame. Returns its name."""
        return crowd_edits.make_fighter(self._scene, extra, frame)

    def bake_crowds(self) -> None:
        """Key the extras' bones, so that the scene plays without the add-on."""
        with jobs.blocking() as progress:
            crowd_playback.bake(self._scene, progress)

    def disarm(self, body: str, frame: int) -> None:
        prop_edits.disarm(self._scene, body, frame)

    def grab(
        self,
        by: str,
        first: int,
        last: int,
        on: str,
        grip: str | None = None,
        to: tuple[float, ...] | None = None,
        throw: str | None = None,
    ) -> None:
        """`by` seizes `on` on the frame `first`, and lets go on `last`. With the grip "ride" it is the rider.

        With `to`, in metres, it ends in a throw, and the thrown one's hips come down there.
        """
        grab_edits.key_grab(self._scene, Grab((first, last), by, on, grip, to, throw))

    def key_action(self, body: str, frame: int, action: str, speed: float = 1.0) -> None:
        writing.write_action(self._handle(body), keying.body_named(body), ActionKey(frame, action, speed))

    def key_hit(
        self,
        by: str,
        frame: int,
        action: str,
        part: str | None = None,
        reaction: str | None = None,
        on: str | None = None,
        knock_back: float | None = None,
        stop: int | None = None,
        to: tuple[float, ...] | None = None,
        hold: int | None = None,
        speeds: tuple[float, ...] | None = None,
        prop: Any = None,
    ) -> None:
        """`knock_back` and `to`, where the target comes down, are in metres. `stop` and `hold` are in frames.

        `prop` is the carried object that is swung or thrown, or its name.
        """
        hit = Hit(frame, by, action, part, reaction, on, knock_back, stop, to, hold, speeds, prop)
        keying.write_hit(self._scene, hit)

    def change_hit(self, by: str, frame: int, **changes: Any) -> None:
        """`changes` are arguments of `key_hit`, from `action` on. What is left out stays as it is."""
        if unknown := changes.keys() - (known := [each.name for each in fields(Hit)[2:]]):
            raise MarionetteError(f"a hit has no field {min(unknown)!r}; {suggest(min(unknown), known)}")
        keying.write_hit(self._scene, replace(keying.hit_on_frame(self._scene, by, frame), **changes))

    @property
    def warnings(self) -> list[str]:
        """Hits that are out of reach, each with a part or an attack that would work. It needs no take."""
        return list(reach_warnings(self._scene).values())

    def key_target(self, body: str, frame: int, target: str) -> None:
        """`target` is a fighter's name, or "nearest"."""
        keying.write_target(self._scene, body, TargetKey(frame, target))

    def key_root(
        self,
        body: str,
        frame: int,
        at: tuple[float, ...],
        heading: float | str = TRAVEL,
        release: bool = False,
        fly: bool = False,
    ) -> None:
        """With `fly`, the z of `at` is the root's height in the air."""
        check_fly_key(PathKey(frame, at, fly=fly), body)
        handle, terrain = self._handle(body), scene_terrain(self._scene, _depsgraph()).on(frame)
        _face(handle, heading, HEADINGS[1:])
        keying.set_out(self._scene, body, frame)
        walk_to(self._scene, handle, at, terrain)
        if not fly:
            drop_to_ground(self._scene, handle, terrain)
        writing.key_root(handle, frame, in_force=not release, fly=bool(fly))

    def key_heading(self, body: str, frame: int, heading: float | str, release: bool = False) -> None:
        _face(self._handle(body), heading, (OPPONENT,))
        writing.key_heading(self._handle(body), frame, in_force=not release)

    def follow_curve(
        self, body: str, curve: Any, arrivals: dict[int, float], heading: str = TRAVEL, fly: Collection[int] = ()
    ) -> None:
        """`arrivals` maps frames to shares of the curve's length, from 0 to 1. Those in `fly` are in the air."""
        if unknown := set(fly) - arrivals.keys():
            raise MarionetteError(f"`fly` has the frame {min(unknown)}, which has no arrival; add one, or remove it")
        handle = self._handle(body)
        if getattr(curve, "type", None) != "CURVE":
            raise MarionetteError(f"{curve!r} is not a curve object; pass one from bpy.data.objects")
        _face(handle, heading, HEADINGS[1:])
        handle.marionette.curve = curve
        remove_keys(handle, (ALONG,), -(2**31), 2**31)
        for frame, share in arrivals.items():
            handle.marionette.along = 100 * share
            writing.key_arrival(handle, frame, frame in fly)

    def key_pose(
        self, body: str, frame: int, joints: Collection[str] | None = None, hold: int = 0, place: bool = False
    ) -> list[str]:
        """Key the armature, or your rig, as it is posed now. With `place`, also where it stands. Returns warnings."""
        return posing.key_pose(self._scene, body, frame, [joints] if isinstance(joints, str) else joints, hold, place)

    def key_rotations(
        self, body: str, frame: int, rotations: Mapping[str, Any], hips: Any = None, hold: int = 0
    ) -> None:
        """A pose in numbers: a quaternion by joint, as in a take's `scene_pose`."""
        posing.key_rotations(self._scene, body, frame, rotations, hips, hold)

    def pin(self, body: str, first: int, last: int, joint: str, at: Any = None, part: str | None = None) -> None:
        """`at` is a point, an object or a fighter's name, and `part` that one's bone or joint.

        Without `at`, the joint is held where it is on the current frame.
        """
        note_edits.pin(self._scene, body, (first, last), joint, at, part)

    def look(self, body: str, first: int, last: int, at: Any, part: str | None = None) -> None:
        note_edits.look(self._scene, body, (first, last), at, part)

    def jump(self, body: str, take_off: int, landing: int, to: tuple[float, ...]) -> None:
        note_edits.jump(self._scene, body, (take_off, landing), to)

    def key_manner(
        self,
        body: str,
        frame: int,
        aggression: float | None = None,
        wounded: float | None = None,
        part: str | None = None,
        tired: float | None = None,
        proud: float | None = None,
    ) -> None:
        """Each amount is from 0 to 1, and holds until its own next key. `part` is the joint that is `wounded`."""
        amounts = {"aggression": aggression, "wounded": wounded, "tired": tired, "proud": proud}
        story_edits.key_manner(self._scene, body, frame, part=part, **amounts)

    def set_outcome(self, winner: str, frame: int) -> None:
        """`winner` is a team, or one of its fighters. Its last enemy dies on about that frame."""
        story_edits.set_outcome(self._scene, winner, frame)

    def remove_outcome(self) -> None:
        story_edits.remove_outcome(self._scene)

    def slow(self, first: int, last: int, rate: float, ramp: int | None = None) -> None:
        """`ramp` is the frames at either end over which the rate changes."""
        note_edits.slow(self._scene, (first, last), rate, ramp)

    def remove_slow(self, index: int) -> None:
        range_edits.remove(self.settings.slow, index)

    def loop(self, on: bool = True) -> None:
        self.settings.loop = on

    def insert_time(self, frame: int, frames: int, keep_rest: bool = False) -> None:
        """Everything from `frame` on moves. With `keep_rest` the fight is simulated at once, and keeps its rest."""
        range_edits.change_time(self._scene, _depsgraph(), frame, frames, False, keep_rest)
        if keep_rest:
            jobs.wait()

    def remove_time(self, frame: int, frames: int, keep_rest: bool = False) -> int:
        """Returns how many keys, notes, locks and markers were on those frames, and are gone."""
        gone = range_edits.change_time(self._scene, _depsgraph(), frame, frames, True, keep_rest)
        if keep_rest:
            jobs.wait()
        return gone

    def remove_keys(self, body: str, first: int, last: int, kind: str | None = None) -> None:
        """Remove the keys of one `kind` on those frames, or else all.

        It is "action", "hit", "root", "target", "pose", "pin", "look", "jump", "carry", "grab", "disarm",
        "outcome", "manner" or a manner's name.
        """
        kinds: dict[str, tuple[str, ...]] = {
            "action": writing.ACTION_CHANNELS,
            "hit": writing.HIT_CHANNELS,
            "root": writing.ROOT_CHANNELS,
        }
        kinds |= {"target": writing.TARGET_CHANNELS, **dict.fromkeys((*NOTE_KINDS, "manner"), ())}
        if kind is not None and kind not in kinds:
            raise MarionetteError(f"there are no {kind!r} keys; choose one of: {', '.join(kinds)}")
        had_target = bool(Channels(self._handle(body)).keys(TARGET))
        remove_keys(self._handle(body), kinds[kind] if kind else sum(kinds.values(), ()), first, last)
        keying.forget_unkeyed_target(self._handle(body), had_target)
        notes: dict[str | None, tuple[str, ...]] = {None: NOTE_KINDS, "manner": MANNERS}
        note_edits.remove(self._scene, body, notes.get(kind) or [str(kind)], (first, last))

    def move_keys(self, body: str, first: int, last: int, by: int, keep_rest: bool = False) -> None:
        """Move every key on those frames, as dragging their strips does.

        With `keep_rest` the fight is simulated at once, and finds its way back into the selected take.
        """
        if keep_rest and self.settings.take and self.stale_frame is not None:
            self.simulate()  # edits that are still waiting are not part of this one
        strip_edits.move_keys(self._scene, body, first, last, by)
        if keep_rest:
            self.simulate(keep_rest=True)

    def key_choices(self, body: str = BOTH) -> int:
        return keying.key_choices(self._scene, body)

    def key_beats(
        self,
        text: Any = None,
        file: str | os.PathLike[str] = "",
        markers: bool = False,
        first: int | None = None,
        replace: bool = False,
    ) -> beat_lists.KeyedBeats:
        """Key a beat list from a string or a Blender `text`, from a `file`, or from the names of the `markers`.

        It begins on the frame `first`. Keys that are in its way refuse it, unless it is to `replace` them.
        """
        path = Path(bpy.path.abspath(os.fspath(file))) if file else None
        lines = beat_lists.lines_from(self._scene, text, path, markers)
        return beat_lists.key_beats(self._scene, lines, first, replace)

    def simulate(self, keep_rest: bool | None = None) -> Take:
        """With `keep_rest` the fight comes back to the selected take after the edits. Default: the setting."""
        tasks.start_simulation(tasks.Order.of(self._scene, _depsgraph()), keep_rest=keep_rest)
        return self._finished()

    def lock(self, first: int, last: int, body: str = BOTH, take: str = "") -> None:
        range_edits.lock(self._scene, _depsgraph(), (first, last), body, take)

    def unlock(self, index: int) -> None:
        range_edits.remove(self.settings.locks, index)

    def roll_again(
        self, first: int, last: int, body: str = BOTH, seed: int | None = None, keep_rest: bool = True
    ) -> Take:
        range_edits.roll_again(self._scene, _depsgraph(), (first, last), body, seed, keep_rest)
        return self._finished()

    def splice(self, take: str, first: int, last: int, body: str = BOTH, keep_rest: bool = True) -> Take:
        range_edits.splice(self._scene, _depsgraph(), take, (first, last), body, keep_rest)
        return self._finished()

    def variations(self, count: int) -> list[str]:
        before = len(self.takes)
        take_list.start_variations(self._scene, _depsgraph(), count)
        jobs.wait()
        return self.takes[before:]

    @property
    def takes(self) -> list[str]:
        return self.settings.takes.keys()

    def take(self, name: str = "") -> Take:
        return takes.named(self._scene, takes.read(self._slot(name).holder))

    def switch(self, name: str) -> None:
        take_list.switch(self._scene, take_list.index_of(self._scene, name))

    def duplicate(self, name: str = "") -> str:
        return take_list.duplicate(self._scene, name)

    def rename(self, name: str, new_name: str) -> None:
        self._slot(name).name = new_name

    def delete(self, name: str) -> None:
        take_list.delete(self._scene, name)

    def ghost(self, name: str, show: bool = True) -> None:
        self._slot(name).ghost = show

    def restore_keys(self) -> None:
        take_list.restore_keys(self._scene, _depsgraph())

    def spans(self, body: str) -> list[Span]:
        return action_spans(self.take(), find_fighter(body, self.take().names, "the take has "))

    def hand_over(
        self, body: str, tolerance: float = 0.01, first: int | None = None, last: int | None = None, blend: int = 0
    ) -> Any:
        """Key the take on the rig's controls, within `tolerance` metres, and return that Blender action.

        Keys outside the frames `first` to `last` are kept, and the new motion eases out of them over `blend` frames.
        """
        return hand_over.hand_over(self._scene, body, tolerance, first, last, blend)

    def changed_since_hand_over(self, body: str) -> tuple[int, int] | None:
        """The first and the last handed-over frame on which the take has changed since; None if it has on none."""
        return hand_over.changed_frames(self._scene, fighters.find(self._scene, body).name)

    def take_back(self, body: str) -> None:
        """The rig plays the take again. The Blender action stays in the file."""
        hand_over.take_back(self._scene, body)

    def report(self, armatures: bool | None = None) -> Report:
        """With `armatures`, of the fight as the scene plays it: with corrections, and on the terrain as it is now.

        That is the default once a fighter has been handed over.
        """
        if armatures is None:
            armatures = bool(played.handed_over(self._scene))
        return inspection.measure_armatures(self._scene) if armatures else build_report(self.take())

    @property
    def stale_frame(self) -> int | None:
        return tasks.Order.of(self._scene, _depsgraph()).stale_frame

    def paint(self, first: int | None = None, last: int | None = None, save_to: str | os.PathLike[str] = "") -> None:
        """With `settings.paint`. By default, the whole take. `save_to` is an .mp4, or a .png to be numbered."""
        start, end = self.take().choreography.frames
        frames = start if first is None else first, end if last is None else last
        path = Path(bpy.path.abspath(os.fspath(save_to))) if save_to else None
        paint_tasks.paint_range(self._scene, _depsgraph(), frames, path)
        jobs.wait(jobs.painter)

    def bake_camera(self) -> Any:
        return cameras.bake_follow_camera(self._scene, self.take())

    def cut_cameras(self, pace: float | None = None) -> list[Any]:
        """Add cameras, and markers that cut between them. Returns the camera of each of the take's shots, in order.

        `pace` is the usual seconds of a shot, by default the setting. Shots that you have made or changed stay.
        """
        jobs.start(cutting.cutting(self._scene, jobs.cutter.report, pace), queue=jobs.cutter)
        jobs.wait(jobs.cutter)
        for warning in self.settings.cuts.notes.splitlines():
            warn(warning)
        return list(cuts_in(self._scene, self.take().choreography.frames).values())

    def remove_cuts(self) -> None:
        """Remove the cameras and markers of `cut_cameras`, except for those that you have changed."""
        shot_cameras.remove_shots(self._scene)

    def send_to_editor(self, folder: str | os.PathLike[str]) -> None:
        """Write a movie for each shot, the whole cut and edit.otio, with `settings.cuts.handles` and `painted`."""
        sending.start_sending(self._scene, bpy.path.abspath(os.fspath(folder)))
        jobs.wait(jobs.editor)
        for warning in last_warnings(self._scene):
            warn(warning)

    def export(self, path: str | os.PathLike[str], **options: Any) -> Exported:
        """`options` are the fields of `ExportOptions`, which docs/reference/exports.md lists."""
        if unknown := options.keys() - (known := [each.name for each in fields(ExportOptions)]):
            raise MarionetteError(f"there is no export option {min(unknown)!r}; {suggest(min(unknown), known)}")
        target, warnings = Path(bpy.path.abspath(os.fspath(path))), list[str]()
        names = exporting.export(self._scene, target, ExportOptions(**options), warnings.append)
        return Exported([target.with_name(name) for name in names], warnings)

    @property
    def choreography(self) -> Choreography:
        _depsgraph()
        return read_choreography(self._scene)

    def save(self, path: str | os.PathLike[str]) -> None:
        choreography_files.save(self._scene, _depsgraph(), Path(bpy.path.abspath(os.fspath(path))))

    def load(self, path: str | os.PathLike[str], simulate: bool = True) -> None:
        choreography_files.load(self._scene, Path(bpy.path.abspath(os.fspath(path))), simulate)
        jobs.wait()

    @property
    def _scene(self) -> Any:
        if bpy.context.scene.session_uid != self._scene_id:
            raise MarionetteError(
                "this fight's scene is no longer the current one; go back to it, or call Fight() again"
            )
        playback.reclaim(bpy.context.scene)
        return bpy.context.scene

    def _handle(self, body: str) -> Any:
        return keying.marker_of(self._scene, body)

    def _slot(self, name: str) -> Any:
        return self.settings.takes[take_list.index_of(self._scene, name)]

    def _finished(self) -> Take:
        jobs.wait()
        return self.take()


def _depsgraph() -> Any:
    return bpy.context.evaluated_depsgraph_get()


def _face(handle: Any, heading: float | str, words: tuple[str, ...]) -> None:
    if isinstance(heading, str) and heading not in words:
        raise MarionetteError(f"there is no heading {heading!r}; give degrees, or one of: {', '.join(words)}")
    writing.face(handle, heading)
