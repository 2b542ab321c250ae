"""Exports the fight as the scene plays it: which frames and objects go into which file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...backend.errors import MarionetteError
from ...backend.files import staged
from ...backend.world.exchange.export_options import FORMATS, ExportOptions
from ...backend.world.report.events import EVENTS_VERSION, events_of
from ...backend.world.state import BODIES
from ...backend.world.take.take import Take
from ..data import units
from ..data.baking import take_player
from ..data.sampling import Sampled, sample
from ..fight import takes
from ..fight.fight_objects import in_scene, objects_of
from ..fight.ground import terrain_objects
from ..fight.inspection import shown_report
from ..fight.user_rigs import target_of
from ..service import jobs
from .formats import write_file

Clip = tuple[str, tuple[int, int]]  # a name, empty for the only one, and its first and last frame


def export(scene: Any, path: Path, options: ExportOptions) -> list[str]:
    """Every file is in metres and starts at time 0. The scene is left as it was. Returns the files' names."""
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise MarionetteError(f"cannot export to {path.name}: end the name in one of {', '.join(FORMATS)}")
    if suffix == ".bvh" and (options.with_camera or options.with_terrain):
        raise MarionetteError("BVH holds only a skeleton; leave out the camera and the terrain")
    take, rigs = takes.load(scene), {body: objects_of(scene, body).rig for body in BODIES}
    if not all(in_scene(scene, rig) and take_player(rig) for rig in rigs.values()):
        raise MarionetteError("an armature is missing or has lost its take; click Simulate, then export")
    if options.with_camera and not (scene.camera and scene.camera.type == "CAMERA"):
        raise MarionetteError("the scene has no camera to export; click Camera, or leave it out")
    clips, listed = _clips(scene, take, options), []
    first, last = clips[0][1][0], clips[-1][1][1]
    with jobs.blocking() as progress, staged(path) as scratch:
        own = {f"{body}'s own": target for body in BODIES if (target := target_of(scene, body))}
        wanted = {**rigs, **own, **({"camera": scene.camera} if options.with_camera else {})}
        sampled = sample(scene, wanted, range(first, last + 1), lambda stage, share: progress(stage, share / 3))
        ground = terrain_objects(scene) if options.with_terrain else []
        for done, (name, frames) in enumerate(clips):
            rows, files = slice(frames[0] - first, frames[1] - first + 1), {}
            for part, moving, still in _parts({n: each[rows] for n, each in sampled.items()}, ground, options, suffix):
                target = scratch.with_name("_".join(filter(None, (path.stem, name, part))) + path.suffix)
                write_file(target, name or path.stem, moving, still, units.metres(scene), scene.render, options.preset)
                files[part or "all"] = target.name
                progress("Writing", (1 + 2 * (done + len(files) / (len(files) + 1)) / len(clips)) / 3)
            seconds = (frames[1] - frames[0]) / take.choreography.fps
            events = events_of(take, shown_report(scene).hits, frames)
            listed.append(
                {"name": name or path.stem, "frames": frames, "seconds": seconds, "files": files, "events": events}
            )
        if options.with_events:
            described = {"version": EVENTS_VERSION, "fps": take.choreography.fps, "clips": listed}
            scratch.with_name(f"{path.stem}.events.json").write_text(json.dumps(described, indent=1) + "\n")
        return sorted(each.name for each in scratch.parent.iterdir())


def _parts(
    sampled: dict[str, Sampled], ground: list[Any], options: ExportOptions, suffix: str
) -> Iterator[tuple[str, list[Sampled], list[Any]]]:
    for body in BODIES:
        shown = sampled.pop(f"{body}'s own", sampled[body])
        sampled[body] = shown.in_place(sampled[body]) if options.in_place else shown
    if not options.splits(suffix):
        yield "", list(sampled.values()), ground
        return
    yield from ((name, [each], []) for name, each in sampled.items())
    if ground:
        yield "terrain", [], ground


def _clips(scene: Any, take: Take, options: ExportOptions) -> list[Clip]:
    """Neighbours share a frame, so that they join without a gap."""
    first, last = options.frames or take.choreography.frames
    if take.row_of(first) > take.row_of(last):
        raise MarionetteError(f"the range {first} to {last} ends before it begins; swap its ends")
    if not options.at_markers:
        return [("", (first, last))]
    starts = {marker.frame: marker.name for marker in scene.timeline_markers if first <= marker.frame < last}
    if not starts:
        raise MarionetteError(f"frames {first} to {last} have no timeline marker; add one where each clip begins")
    clips: dict[str, Clip] = {}
    for start, end in zip(sorted(starts), [*sorted(starts)[1:], last], strict=True):
        name = re.sub(r"[^\w-]+", "_", starts[start]).strip("_")[:40] or "clip"
        while name.casefold() in clips:
            name += f"_{start}"
        clips[name.casefold()] = name, (start, end)
    return list(clips.values())
