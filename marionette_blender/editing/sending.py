"""Send to Editor: reads the scene's shots here, and has the backend's Python draw them and write the timeline."""

import json
import tempfile
from pathlib import Path
from typing import Any

import bpy

from ...backend.archives import pack_arrays
from ...backend.errors import MarionetteError
from ...backend.files import protecting, staged
from ...backend.observation.style import Style
from ...backend.progress import Task
from ...backend.world.exchange.footage import STYLE_FILE, TIMELINE_FILE, Footage, leftovers, outputs_of
from ..fight import takes
from ..painting.canvas import style_of
from ..service import jobs
from ..service.commands import commanding, local_python
from ..service.last_warnings import keep_warnings
from ..service.preferences import painter_options
from ..simulation.tasks import scene_by_id
from .filming import filming

_WORK = "making the editor's movies"
_QUEUE = jobs.editor


def start_sending(scene: Any, directory: str) -> None:
    """Write the shots' movies, the whole cut and the timeline into a `directory`, in the background."""
    local_python(_WORK)
    takes.load(scene)
    folder = Path(directory).absolute()
    if not directory:
        raise MarionetteError("no folder is chosen for the editor's files; choose one")
    if folder.is_file():
        raise MarionetteError(f"cannot write the editor's files into {folder}: it is a file; give a folder")
    settings = scene.marionette.cuts
    style = style_of(scene, fresh=True) if settings.painted else None
    name = Path(bpy.data.filepath).stem or scene.name
    jobs.start(_sending(scene.session_uid, folder, name, settings.handles, style), queue=_QUEUE)


def _sending(scene_id: int, folder: Path, name: str, handles: int, style: Style | None) -> Task[None]:
    with tempfile.TemporaryDirectory(prefix="marionette-") as scratch:
        source = Path(scratch)
        warnings = yield from filming(scene_id, source, name, handles, _QUEUE.report)
        if style:
            reference = {} if style.reference is None else {"reference": style.reference}
            (source / STYLE_FILE).write_bytes(pack_arrays({"style": json.dumps(style.to_json()), **reference}))
        footage = Footage.load(source)
        with protecting(map(Path, footage.inputs), *(folder / name for name in outputs_of(source))):
            pass  # it only refuses. Other jobs take turns with this one, and must not inherit its inputs
        # Staged here too, since a command that is cancelled cannot clear up after itself.
        with staged(folder / TIMELINE_FILE) as timeline:
            arguments = ["edit-footage", source, f"--output={timeline.parent}", *painter_options()]
            yield from commanding(_WORK, arguments, _QUEUE)
    keep_warnings(scene_by_id(scene_id), [*warnings, *leftovers(folder, footage)])
    _QUEUE.subject = f"Wrote {TIMELINE_FILE} and its movies to {folder}"
