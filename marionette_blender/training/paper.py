"""Imports the paper's release as the add-on's pack, and names its actions."""

import shutil
from pathlib import Path

from ...backend.paper.download import scratch_of
from ...backend.progress import Task
from ...backend.renaming import rename_action, renamed
from ..service import jobs, storage
from ..service.commands import commanding, local_python
from ..service.preferences import choose_pack, current_pack

_QUEUE = jobs.importer


def import_release(folder: Path, output: Path | None, video: bool) -> None:
    local_python("importing")
    pack = (output or storage.imported_pack()).absolute()

    def task() -> Task[None]:
        options = [f"--output={pack}", "--video" if video else "--no-video", "--yes", "--exit-with-parent"]
        try:
            lines = yield from commanding("importing", ["pack", "import", *options, folder.absolute()], _QUEUE)
        finally:
            shutil.rmtree(scratch_of(pack), ignore_errors=True)  # Cancel kills the command, perhaps 10 GB in
        choose_pack(pack)
        notes = (line.removeprefix("Note: ") for line in lines if line.startswith("Note: "))
        _QUEUE.subject = ". ".join([f"Imported to {pack}, which is now the add-on's pack", *notes])

    jobs.start(task(), queue=_QUEUE)


def rename(body: str, action: str, name: str, role: str = "") -> None:
    """A new role is measured by the networks, so that takes a few seconds."""
    pack = current_pack()
    if not role:
        rename_action(pack, body, action, name)
        return
    renamed(pack, body, action, name)  # a bad name is refused at once

    def task() -> Task[None]:
        yield from commanding(
            "renaming", ["pack", "rename", f"--role={role}", "--", pack.folder, body, action, name], _QUEUE
        )

    jobs.start(task(), queue=_QUEUE)
