# mypy: disable-error-code="valid-type"
"""The add-on's preferences."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ..backend.errors import MarionetteError
from ..backend.observation.style import Models
from ..backend.progress import gigabytes
from ..marionette_blender.service import installer, jobs, storage
from ..marionette_blender.service.preferences import ADDON, backend_python
from .base import draw_backend, draw_progress, draw_text

_PATHS = ("python", "certificate", "pack", "stills_model", "controlnet_model", "video_model", "paper_model")
# The numbers are stored in the user's preferences, so they never change.
_DEVICES = (
    ("AUTO", "Automatic", "The first graphics card that works, or else the processor", 0),
    ("CPU", "CPU", "The processor, which leaves the graphics card to Blender", 1),
    ("CUDA", "NVIDIA (CUDA)", "An NVIDIA card. If it does not work, the backend does not start", 2),
    ("MPS", "Apple (MPS)", "Apple silicon's graphics. If they do not work, the backend does not start", 3),
)


def _make_absolute(preferences: Any, context: Any) -> None:
    """The file browser gives paths relative to the open file."""
    for name in _PATHS:
        if (path := getattr(preferences, name)).startswith("//") and bpy.data.filepath:
            setattr(preferences, name, bpy.path.abspath(path))


def _path(name: str, description: str, subtype: str = "DIR_PATH") -> Any:
    return StringProperty(name=name, description=description, subtype=subtype, update=_make_absolute)


class Preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    device: EnumProperty(
        name="Device", description="Where this computer paints, trains and plays a pair's networks", items=_DEVICES
    )
    card: IntProperty(name="Card", description="Which of several NVIDIA cards, counted from 0", min=0, soft_max=7)
    python: _path("Backend Python", "An environment with the backend's packages, or its python", "FILE_PATH")
    address: StringProperty(
        name="Address", description="https://HOST:PORT or HOST:PORT of `marionette serve`. Empty: this computer"
    )
    token: StringProperty(name="Token", description="As `marionette serve` printed it", subtype="PASSWORD")
    certificate: _path(
        "Certificate", "For an https:// address: the PEM file of the backend or of its authority", "FILE_PATH"
    )
    pack: _path("Pack", "A folder made by training or importing. Empty: the shipped pack")
    stills_model: _path("Stills Model", "Stable Diffusion 1.5 or XL: a hub name or a diffusers folder")
    controlnet_model: _path("ControlNet", "A depth ControlNet for that model: a hub name or a folder")
    video_model: _path("Video Model", "Wan VACE: a hub name or a diffusers folder")
    paper_model: _path("Paper Model", "Wan 2.2 5B, whose VAE and text encoder the paper's video model needs")

    def draw(self, context: Any) -> None:
        layout = self.layout
        _draw_installer(layout.box(), context)
        layout.label(text="Or use an environment of your own, or a backend on another computer:")
        layout.prop(self, "python", placeholder=backend_python())
        layout.prop(self, "address", placeholder="https://HOST:PORT")
        layout.prop(self, "token")
        layout.prop(self, "certificate", placeholder="Trust the public authorities")
        layout.separator()
        layout.prop(self, "device")
        if self.device == "CUDA":
            layout.prop(self, "card")
        draw_backend(layout.box(), context)
        if jobs.status.error:
            draw_text(layout, context, jobs.status.error, alert=True)
        layout.prop(self, "pack", placeholder="The shipped pack")
        for name in ("stills", "controlnet", "video", "paper"):
            layout.prop(self, f"{name}_model", placeholder=getattr(Models, name))


def _draw_installer(layout: Any, context: Any) -> None:
    found = storage.installed()
    if jobs.is_busy(jobs.setup):
        draw_progress(layout, jobs.setup, "marionette.cancel_install")
        return
    row = layout.row()
    row.operator(
        "marionette.install_backend", text="Install Again" if found and found["current"] else "Install Backend"
    )
    if found:
        row.operator("marionette.remove_backend")
        state = "Installed" if found["current"] else "Out of date for this release"
        layout.label(text=f"{state}: {gigabytes(found['size'])} in {storage.environments()}", translate=False)
    try:
        build = installer.this_computers_build()
    except MarionetteError as error:
        draw_text(layout, context, str(error), alert=True)
        return
    if not found:
        layout.label(text=f"Torch for {build.name} and other packages: about {gigabytes(build.size)} on disk")
    if build.note:
        draw_text(layout, context, build.note)
    if jobs.setup.error:
        draw_text(layout, context, jobs.setup.error, alert=True)


CLASSES = (Preferences,)
