"""Trains a pack on an armature of the scene, in a process of its own."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...backend.archives import pack_arrays
from ...backend.errors import MarionetteError
from ...backend.progress import Task
from ...backend.training.clips.suggesting import Suggestion, Suggestions, measured, recipe_for
from ...backend.training.rigs.rig_motion import RigMotion
from ...backend.world.state import BODIES
from ..fight.fight_objects import in_scene
from ..service import jobs
from ..service.commands import commanding, local_python
from ..service.preferences import current_pack
from .rig_reader import sample_rig

_QUEUE = jobs.trainer


def suggest(scene: Any) -> None:
    """Fill the list of moves, for the animator to correct."""
    settings = scene.marionette.training
    body = BODIES.index(settings.body)
    recipe, motion, chosen = recipe_for(_sampled(scene), body, "", known=current_pack().cast[body])
    settings.moves.clear()
    settings.all_feet = True
    for move in measured(recipe, motion, chosen).moves:
        entry = settings.moves.add()
        for name, value in asdict(move).items():
            if value is not None:
                setattr(entry, "number" if name == "id" else name, value)


def train(scene: Any, folder: Path) -> None:
    """The same settings and folder again resume an interrupted run."""
    local_python("training")
    settings, motion = scene.marionette.training, _sampled(scene)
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
    chosen, body = Suggestions(None, () if settings.all_feet else ("toe.L",), moves), settings.body
    options = ["-o", folder, f"--minutes={settings.minutes:.2f}", "--only=dynamics", f"--pack={current_pack().folder}"]

    def task() -> Task[None]:
        with tempfile.TemporaryDirectory(prefix="marionette-") as scratch:
            rig, listed = Path(scratch, "rig.npz"), Path(scratch, "moves.json")
            rig.write_bytes(pack_arrays(motion.to_arrays()))
            listed.write_text(chosen.to_text(), encoding="utf-8")
            given = [f"--{body}={rig}", *[f"--{body}-moves={listed}"] * bool(moves), "--exit-with-parent"]
            lines = yield from commanding("training", ["train", *options, *given], _QUEUE)
        _QUEUE.subject = f"{lines[-1]}. To use it, set Pack in the preferences to {folder}"

    jobs.start(task(), queue=_QUEUE)


def _sampled(scene: Any) -> RigMotion:
    if not in_scene(scene, rig := scene.marionette.training.rig):
        raise MarionetteError("there is no rig to train on; pick an armature of this scene")
    with jobs.blocking() as progress:
        return sample_rig(scene, rig, progress)
