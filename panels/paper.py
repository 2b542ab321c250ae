"""The Paper's Release panel."""

from typing import Any

import bpy

from ..backend.paper.download import EXAMPLE_FILE, LICENCE
from ..marionette_blender.service import jobs
from ..marionette_blender.service.preferences import imported_pack
from .base import Sidebar, draw_progress, draw_text


class MARIONETTE_PT_release(Sidebar, bpy.types.Panel):
    bl_label = "The Paper's Release"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, queue = self.layout, jobs.importer
        draw_text(layout, context, LICENCE)
        if jobs.is_busy(queue):
            draw_progress(layout, queue, "marionette.cancel_import")
        else:
            layout.operator("marionette.import_release", icon="IMPORT")
        if (pack := imported_pack()) and (example := pack.folder / EXAMPLE_FILE).exists():
            layout.operator("marionette.load_choreography", text="Fight on Its Terrain").filepath = str(example)
        if queue.error or queue.subject:
            draw_text(layout, context, queue.error or queue.subject, alert=bool(queue.error))


CLASSES = (MARIONETTE_PT_release,)
