"""Trains a body on an armature of the scene, in a process of its own."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...backend.archives import pack_arrays
from ...backend.errors import MarionetteError
from ...backend.pack import BODY_NAME
from ...backend.progress import Task
from ...backend.training.bodies.recipe_choice import body_recipe
from ...backend.training.clips.suggesting import Suggestion, Suggestions, measured
from ...backend.training.rigs.rig_motion import RigMotion
from ..fight.fight_objects import in_scene
from ..service import jobs
from ..service.commands import commanding, local_python
from ..service.preferences import current_pack
from .rig_reader import sample_rig

_QUEUE = jobs.trainer


def suggest(scene: Any) -> None:
    """Fill the list of moves, for the animator to correct."""
    settings = scene.marionette.training
    name = _name(settings)
    recipe, motion, chosen = body_recipe(name, _sampled(scene), "", None, current_pack().kinds.get(name))
    settings.moves.clear()
    settings.all_feet = True
    for move in measured(recipe, motion, chosen).moves:
        entry = settings.moves.add()
        for field, value in asdict(move).items():
            if value is not None:
                setattr(entry, "number" if field == "id" else field, value)


def train(scene: Any, folder: Path) -> None:
    """Start training a pack in `folder`. The same settings and folder again resume an interrupted run."""
    local_python("training")
    settings = scene.marionette.training
    body = _name(settings)
    motion = _sampled(scene)
    moves = tuple(
        Suggestion(
            m.clip,
            m.name,
            m.role,
            m.number,
            round(m.seconds, 3),
            m.strikes or None,
            round(min(m.impact, m.seconds), 3) or None,
        )
        for m in settings.moves
    )
    chosen = Suggestions(None, () if settings.all_feet else ("toe.L",), moves)
    options = ["-o", folder, f"--minutes={settings.minutes:.2f}", f"--pack={current_pack().folder}"]

    def task() -> Task[None]:
        with tempfile.TemporaryDirectory(prefix="marionette-") as scratch:
            rig = Path(scratch, "rig.npz")
            listed = Path(scratch, "moves.json")
            rig.write_bytes(pack_arrays(motion.to_arrays()))
            listed.write_text(chosen.to_text(), encoding="utf-8")
            moves_option = [f"--moves={listed}"] if moves else []
            given = ["--body", body, rig, *moves_option, "--exit-with-parent"]
            lines = yield from commanding("training", ["train", *options, *given], _QUEUE)
        _QUEUE.subject = f"{lines[-1]}. To use it, set Pack in the preferences to {folder}"

    jobs.start(task(), queue=_QUEUE)


def _name(settings: Any) -> str:
    """A .blend of version 2 has its choice of the monster or the hunter in `body`."""
    if not BODY_NAME.fullmatch(name := settings.body_name.strip().lower() or settings.body):
        raise MarionetteError(f"{name!r} is no name for a body; use a letter, then up to 31 letters, digits or _")
    return name


def _sampled(scene: Any) -> RigMotion:
    if not in_scene(scene, rig := scene.marionette.training.rig):
        raise MarionetteError("there is no rig to train on; pick an armature of this scene")
    with jobs.blocking() as progress:
        return sample_rig(scene, rig, progress)
