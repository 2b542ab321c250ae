# mypy: disable-error-code="valid-type"
"""A fight's story: the beat list that it begins as, its fighters' manners, and the shots that it is cut into."""

import bpy
from bpy.props import CollectionProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ....backend.world.cutting.planning import PACES, USUAL_PACE
from ....backend.world.exchange.footage import MOST_HANDLES, USUAL_HANDLES
from . import fields, menus


class BeatSettings(bpy.types.PropertyGroup):
    text: PointerProperty(name="Beats", description="A text with one beat a line", type=bpy.types.Text)
    from_playhead: fields.switch("From Playhead", "Begin on the current frame. Off: on the fight's first")
    replace_keys: fields.switch(
        "Replace Keys", "Replace the action, hit, grab and target keys that these fighters have on the beats' frames"
    )
    keyed_first: IntProperty(description="The frame on which the last list began", options={"HIDDEN"})
    keyed_last: IntProperty(description="The frame of the last list's last key", options={"HIDDEN"})
    notes: StringProperty(description="The last list's warnings, one a line", options={"HIDDEN"})


class StorySettings(bpy.types.PropertyGroup):
    """The amounts that the panel's buttons key."""

    aggression: fields.share("Aggression", "At 0 it holds back and defends, and at 1 it presses on. Unkeyed it is 0.5")
    wounded: fields.share("Wounded", "How much it favours the part. Unkeyed, the blows that it takes decide")
    part: fields.text("Part", "The wounded joint. Empty: as before, or else the hips", search=menus.selected_part_items)
    tired: fields.share("Tired", "How spent it is. Unkeyed, its own effort decides")
    proud: fields.share("Proud", "How upright it carries itself. Unkeyed it is 0")
    show_conditions: fields.rule("Show Condition in Lanes", "Draw how hurt, tired and wounded each fighter is")


class CutShot(bpy.types.PropertyGroup):
    """A camera and its marker, as Cut Cameras left them. Both have this one's name."""

    frame: IntProperty(description="Of the marker")
    digest: StringProperty(description="Of the camera's keys and settings")


class CutSettings(bpy.types.PropertyGroup):
    pace: FloatProperty(
        name="Pace (s)",
        description="The usual seconds of a shot. Less gives more cuts",
        default=USUAL_PACE,
        min=PACES[0],
        max=PACES[1],
        precision=1,
        step=10,
        options=set(),
    )
    handles: IntProperty(
        name="Handles",
        description="Frames to add before and after each shot's movie, so that the editor can move a cut",
        default=USUAL_HANDLES,
        min=0,
        max=MOST_HANDLES,
        options=set(),
    )
    painted: fields.switch("Painted", "Paint the editor's movies as the Paint panel says. Off: shade them plainly")
    shots: CollectionProperty(type=CutShot)
    collection: PointerProperty(type=bpy.types.Collection)
    take_id: StringProperty(description="Of the take that the cameras were cut for", options={"HIDDEN"})
    notes: StringProperty(description="The last cut's warnings, one a line", options={"HIDDEN"})
