"""Exports the fight as the scene plays it: which frames and objects go into which file."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import bpy

from ...backend.errors import MarionetteError
from ...backend.files import protecting, staged
from ...backend.progress import Progress
from ...backend.world.exchange import godot
from ...backend.world.exchange.export_options import FORMATS, Z_UP, ExportOptions
from ...backend.world.report.events import EVENTS_VERSION, events_of
from ...backend.world.report.problem import HitResult
from ...backend.world.take.take import Take
from ..data import units
from ..data.baking import take_player
from ..data.held import SHIELD_STAND_IN, STAND_IN, is_of_shield
from ..data.rigs import BODY_OF
from ..data.sampling import Sampled, sample
from ..fight import fighters, playback, takes
from ..fight.crowds import crowd_playback
from ..fight.fight_objects import in_scene, objects_of
from ..fight.ground import set_objects
from ..fight.played import shown_rig
from ..fight.user_rigs import weapon_objects
from ..props.prop_list import moved_objects
from ..service import jobs
from .attachments import attached_to
from .clips import Section, cameras_of, cuts_in, sections
from .corrections import as_corrected
from .formats import write_file
from .freshness import require_same_rate, staleness
from .hidden import left_out
from .scratch import object_mode

Clip = tuple[str, tuple[int, int]]  # a name, empty for the only one, and its first and last frame
Parts = dict[str, list[Sampled]]  # by a fighter's name, _CAMERA, _TERRAIN or _PROPS
_CAMERA, _TERRAIN, _PROPS = " camera", " terrain", " props"  # no fighter's name begins with a space
_LONGEST_ENDING = 60  # bytes
_SAMPLING_SHARE = 1 / 3  # of the time


def export(
    scene: Any, path: Path, options: ExportOptions, warn: Callable[[str], None] = print, keyed: bool = True
) -> list[str]:
    """Write the fight's files and return their names. Every file starts at time 0, and the scene is left as it was.

    `warn` hears of whatever differs from the scene. Unless the scene is `keyed`, its take cannot be stale.
    """
    playback.reclaim(scene)
    take = _checked_take(scene, path, options)
    suffix = path.suffix.lower()
    clips = sections(scene, take, options)
    warnings: list[str] = []
    first = clips[0].frames[0]
    last = clips[-1].frames[1]
    if keyed and (stale := staleness(scene, options.frames and (first, last))):
        warnings.append(stale)
    if any(min(clip.handles) < options.handles for clip in clips):
        warnings.append(f"handles are shorter than {options.handles} frames where the take begins or ends")
    names = _shown_in(scene, take)
    used = [bpy.data.filepath, *bpy.utils.blend_paths(absolute=True)]
    with (
        jobs.blocking() as progress,
        object_mode(),
        crowd_playback.playing(),
        units.as_baked(scene),
        protecting(map(Path, filter(None, used))),
        staged(path) as scratch,
    ):
        parts = _sampled(
            scene,
            names,
            range(first, last + 1),
            options,
            _extras_for(scene, take),
            _props_for(scene, suffix, options, warnings.append),
            lambda at, share: progress(at, _SAMPLING_SHARE * share),
        )
        played, hits = as_corrected(scene, take, {name: shown_rig(scene, name) for name in names})
        endings = _endings(parts)
        listed = []
        for done, clip in enumerate(clips):
            progress("Writing", _SAMPLING_SHARE + (1 - _SAMPLING_SHARE) * done / len(clips))
            rows = slice(clip.frames[0] - first, clip.frames[1] - first + 1)
            events = _events(scene, played, hits, clip, options, suffix in Z_UP)
            name = clip.name or path.stem
            files = {}
            for part, moving in _files(parts, rows, options.splits(suffix)):
                stem = "_".join(filter(None, (path.stem, clip.name, endings.get(part))))
                target = scratch.with_name(stem + path.suffix)
                write_file(
                    target,
                    name,
                    moving,
                    still=[],
                    metres=units.metres(scene),
                    render=scene.render,
                    preset=options.preset,
                    all_bones=options.all_bones,
                    warn=warnings.append,
                )
                files[_listed_as(part, parts)] = target.name
                if options.preset == "godot":
                    own = [event for event in events if (event["body"] or _CAMERA) == part]
                    godot.prepare(target, path.parent, take.choreography.fps, own, warnings.append)
            seconds = (clip.frames[1] - clip.frames[0]) / take.choreography.fps
            timing = {"frames": clip.frames, "handles": clip.handles, "seconds": seconds}
            listed.append({"name": name, **timing, "files": files, "events": events})
        warnings = list(dict.fromkeys(warnings))
        if options.with_events or (options.with_camera and cuts_in(scene, (first, last))):
            described = {"version": EVENTS_VERSION, "fps": take.choreography.fps, "warnings": warnings, "clips": listed}
            scratch.with_name(f"{path.stem}.events.json").write_text(json.dumps(described, indent=1) + "\n")
        written = sorted(each.name for each in scratch.parent.iterdir())
    for warning in warnings:
        warn(warning)
    return written


def _checked_take(scene: Any, path: Path, options: ExportOptions) -> Take:
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise MarionetteError(f"cannot export to {path.name}: end the name in one of {', '.join(FORMATS)}")
    if suffix == ".bvh" and (options.with_camera or options.with_terrain):
        raise MarionetteError("BVH holds only a skeleton; leave out the camera and the terrain")
    take = takes.load(scene)
    rigs = [objects_of(scene, body).rig for body in _shown_in(scene, take)]
    if not rigs or not all(in_scene(scene, rig) and take_player(rig) for rig in rigs):
        raise MarionetteError("an armature is missing or has lost its take; click Simulate, then export")
    if options.with_camera and not cameras_of(scene):
        raise MarionetteError("the scene has no camera to export; click Camera, or leave it out")
    require_same_rate(scene, take)
    return take


def _shown_in(scene: Any, take: Take) -> list[str]:
    """Its fighters, without one that has been removed since it was last shown."""
    entries = (scene.marionette.fighters.get(name) for name in take.names)
    return [e.name for e in entries if e and not (e.removed and _is_hidden(fighters.objects(e).rig))]


def _is_hidden(rig: Any) -> bool:
    return rig is None or rig.hide_render


def _endings(parts: Parts) -> dict[str, str]:
    """Return how the name of each part's own file ends. The endings differ even where a file system ignores case."""
    endings = {part: part.strip() for part in (_CAMERA, _TERRAIN, _PROPS) if part in parts}
    for part in (part for part in parts if part not in endings):
        plain = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", part)).strip("_")
        plain = plain.encode()[:_LONGEST_ENDING].decode(errors="ignore") or "fighter"
        taken = {each.casefold() for each in endings.values()}
        numbered = (f"{plain}_{n}" for n in count(2))
        endings[part] = next(each for each in chain([plain], numbered) if each.casefold() not in taken)
    return endings


def _listed_as(part: str, parts: Parts) -> str:
    """In the events file."""
    return part if part.strip() in parts else part.strip() or "all"


def _hidden_of(scene: Any, body: str, items: list[Any], rig: Any) -> set[Any]:
    """The weapon that its hits land with, and its shield, are exported even if they are hidden."""
    hidden = {item for item in left_out(items, rig) if STAND_IN not in item and SHIELD_STAND_IN not in item}
    hidden -= {item for item in hidden if is_of_shield(item) and not item.hide_render}
    return hidden and hidden - set(weapon_objects(scene, body))


def _props_for(scene: Any, suffix: str, options: ExportOptions, warn: Callable[[str], None]) -> list[Any]:
    """The objects of the props and the arrows that go into the export."""
    items = [item for item in moved_objects(scene) if not item.pose and item.type != "CAMERA"]
    if items and (suffix == ".bvh" or options.in_place):
        cause = "BVH holds only a skeleton" if suffix == ".bvh" else "they do not fit bodies that stay in place"
        warn(f"props and arrows are left out, because {cause}")
        return []
    return [item for item in items if not item.hide_render]


def _extras_for(scene: Any, take: Take) -> dict[str, Any]:
    """The extras' armatures by name, but for those that are disabled in renders, alone or with their collection."""
    rigs = crowd_playback.rigs_of(scene)
    if not rigs or scene.marionette.extras.hide_render:
        return {}
    shown = (extra for extra in take.extras if extra.place in rigs and not rigs[extra.place].hide_render)
    return {extra.name: rigs[extra.place] for extra in shown}


def _sampled(
    scene: Any,
    names: list[str],
    frames: range,
    options: ExportOptions,
    extras: dict[str, Any],
    props: list[Any],
    progress: Progress,
) -> Parts:
    generated = {body: objects_of(scene, body).rig for body in names}
    shown = {body: shown_rig(scene, body) for body in names}
    belonging = attached_to(scene, [*generated.values(), *shown.values()])
    cameras, ground = cameras_of(scene) if options.with_camera else [], set_objects(scene)
    elsewhere, attached = {*cameras, *ground, *props}, {}
    for body in names:
        # What the user hung on the generated armature still follows the fight when their own rig takes over.
        kept = [item for item in belonging[generated[body]] if BODY_OF not in item and not item.hide_render]
        attached[body] = [item for item in dict.fromkeys([*belonging[shown[body]], *kept]) if item not in elsewhere]
    hidden = {item for body in names for item in _hidden_of(scene, body, attached[body], shown[body])}
    ground = [item for item in ground if options.with_terrain and not item.pose]
    hidden_ground = left_out(ground)
    sets = {_CAMERA: cameras, _TERRAIN: [item for item in ground if item not in hidden_ground], _PROPS: props}
    items = shown | {f" generated {body}": rig for body, rig in generated.items()}
    items |= {f"{part} {number}": item for part, group in sets.items() for number, item in enumerate(group)}
    items |= extras
    carried = crowd_playback.parts_by_rig(scene)
    attached |= {name: carried.get(rig, []) for name, rig in extras.items()}
    sampled, parts = sample(scene, items, frames, progress, attached), Parts()
    for body in names:
        rig, own = sampled[body], sampled[f" generated {body}"]
        # A hidden mesh is still read, since one that is bound to it needs its weights.
        rig = replace(rig, attached=tuple(replace(each, is_left_out=each.item in hidden) for each in rig.attached))
        if shown[body] == generated[body]:
            rig = replace(rig, bone_map={"root": rig.item.pose.bones[0].name})
        else:
            bone_map = {entry.name: entry.bone for entry in objects_of(scene, body).bones if entry.bone}
            rig = replace(rig, root_motion=own.travel, bone_map=bone_map)
        parts[body] = [rig.in_place(own) if options.in_place else rig]
    for name, rig in extras.items():
        parts[name] = [_as_extra(sampled[name], rig, options.in_place)]
    return parts | {part: [sampled[f"{part} {n}"] for n in range(len(group))] for part, group in sets.items() if group}


def _as_extra(sampled: Sampled, rig: Any, in_place: bool) -> Sampled:
    """A generated extra's first bone is its root. A rig of the animator's is exported as it is, and so travels."""
    if rig.pose.bones[0].name != "root":
        return sampled
    sampled = replace(sampled, bone_map={"root": "root"})
    return sampled.in_place(sampled) if in_place else sampled


def _files(parts: Parts, rows: slice, splits: bool) -> Iterator[tuple[str, list[Sampled]]]:
    files = parts if splits else {"": [each for group in parts.values() for each in group]}
    return ((part, [each[rows] for each in group]) for part, group in files.items())


def _events(
    scene: Any, take: Take, hits: list[HitResult], clip: Section, options: ExportOptions, z_up: bool
) -> list[dict[str, Any]]:
    cuts = {frame: camera.name for frame, camera in cuts_in(scene, clip.frames).items() if options.with_camera}
    return events_of(take, hits, clip.frames, cuts, z_up)
