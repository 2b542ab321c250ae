"""What a .blend stores about its fight. Names and enum numbers are a file format: add to them, never change them."""

import bpy
from bpy.props import PointerProperty

from . import crowd_settings
from .fight_settings import FightSettings, OverlaySettings, RuleSettings
from .fighter_settings import BodyObjects, FighterSettings, MappedBone
from .handle_settings import HEADINGS, HandleSettings
from .note_settings import NoteSettings, SlowSettings
from .outfit_settings import ClipSource, OutfitSettings
from .paint_settings import PaintedFrame, PaintSettings
from .prop_settings import PropSettings
from .story_settings import BeatSettings, CutSettings, CutShot, StorySettings
from .take_settings import LockSettings, RangeSettings, RerollSettings, TakeSlot, free_take_name
from .training_settings import MoveSettings, TrainingSettings
from .updates import callbacks

__all__ = ["HEADINGS", "RangeSettings", "callbacks", "free_take_name"]

SCENE_VERSION = 5

_CLASSES = (
    NoteSettings,
    SlowSettings,
    HandleSettings,
    TakeSlot,
    LockSettings,
    RerollSettings,
    MappedBone,
    ClipSource,
    OutfitSettings,
    BodyObjects,
    FighterSettings,
    PropSettings,
    *crowd_settings.CLASSES,
    RuleSettings,
    OverlaySettings,
    PaintedFrame,
    PaintSettings,
    MoveSettings,
    TrainingSettings,
    BeatSettings,
    StorySettings,
    CutShot,
    CutSettings,
    FightSettings,
)


def register() -> None:
    for item in _CLASSES:
        bpy.utils.register_class(item)
    bpy.types.Object.marionette = PointerProperty(type=HandleSettings)
    bpy.types.Scene.marionette = PointerProperty(type=FightSettings)


def unregister() -> None:
    del bpy.types.Scene.marionette, bpy.types.Object.marionette
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
