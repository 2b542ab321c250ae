# mypy: disable-error-code="valid-type"
"""`Scene.marionette`."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ....backend.world.report.inspector import BLOCKS, POSE
from ...data.rigs import BODY_OF, MARKER
from .. import fighters
from . import fields, menus
from .crowd_settings import CrowdSettings
from .fighter_settings import BodyObjects, FighterSettings
from .note_settings import SlowSettings
from .paint_settings import PaintSettings
from .prop_settings import PropSettings
from .story_settings import BeatSettings, CutSettings, StorySettings
from .take_settings import LockSettings, RerollSettings, TakeSlot
from .training_settings import TrainingSettings
from .updates import callbacks


def _can_be_terrain(fight: Any, candidate: Any) -> bool:
    solid = candidate.type in ("MESH", "CURVE", "SURFACE", "FONT", "META", "EMPTY")
    return solid and BODY_OF not in candidate and MARKER not in candidate


def _on_terrain(fight: Any, context: Any) -> None:
    callbacks.terrain(fight.id_data, context.evaluated_depsgraph_get())


def _on_take(fight: Any, context: Any) -> None:
    callbacks.take(fight.id_data)


def _on_auto(fight: Any, context: Any) -> None:
    callbacks.auto()


class RuleSettings(bpy.types.PropertyGroup):
    rigid: fields.rule("Rigid Skeleton", "Fit every step to the bones' true lengths")
    ground: fields.rule("Ground Collider", "Keep the bodies and the blade out of the ground")
    feet: fields.rule("Plant Feet", "Hold a standing foot in its place")
    walls: fields.rule(
        "Slide Along Walls", "A free body stays out of walls and on the terrain; tails and blades turn aside"
    )
    bodies: fields.rule("Keep Apart", "A free fighter does not pass through another")
    inertia: fields.rule("Inertia", "No joint changes speed more abruptly than in the artist's clips")


class OverlaySettings(bpy.types.PropertyGroup):
    skeletons: fields.switch("Skeletons", "The bones, through the bodies")
    names: fields.switch("Joint Names", "As many as fit; zoom in for more")
    clearance: fields.switch(
        "Clearance", "Joints by height: blue is clear, yellow within 10 cm, magenta under the ground"
    )
    overlap: fields.switch("Overlap", "Parts that another fighter's torso is inside, unless they are striking it")
    feet: fields.switch("Feet", "A white ring round a foot that stands, and a magenta one round one that slides")
    blade: fields.switch("Blade Arc", "Where each blade has just been")
    patches: fields.switch("Height Patch", "The heights that the networks read round each body")
    raw_pose: fields.switch("Before Rules", "The pose as the network gave it, in yellow")
    balance: fields.switch("Balance", "The centre of mass, its path, and in green what holds the body up")
    trails: fields.switch("Root Trails", "Where each root goes in the take")
    ground: fields.switch(
        "Ground", "As the backend sees it: blue is easy, yellow steep, orange barred, chequered missing"
    )
    walkable: fields.switch(
        "Walkable", "Where the selected fighter can walk: green is open, and yellow is under a low roof"
    )
    block: EnumProperty(
        name="Block",
        description="Which of the state's numbers to list",
        items=[(block, block.title(), "", number) for number, block in enumerate((*BLOCKS, POSE))],
        options=set(),
    )


class FightSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Of this data; 0 where the scene has no fight", options={"HIDDEN"})
    collection: PointerProperty(type=bpy.types.Collection)
    monster: PointerProperty(type=BodyObjects)
    hunter: PointerProperty(type=BodyObjects)
    fighters: CollectionProperty(type=FighterSettings)
    crowds: CollectionProperty(type=CrowdSettings)
    crowd_index: IntProperty(name="Crowd", options=set())
    extras: PointerProperty(description="The armatures of the take's extras", type=bpy.types.Collection)
    props: CollectionProperty(type=PropSettings)
    prop_index: IntProperty(name="Prop", description="The prop that is picked up", min=0, options=set())
    terrain: PointerProperty(
        name="Terrain",
        description="The object to fight on, with its children and instances. Empty: flat ground at height 0",
        type=bpy.types.Object,
        poll=_can_be_terrain,
        update=_on_terrain,
    )
    seed: IntProperty(name="Seed", description="Another seed gives other free choices", soft_min=0, options=set())
    temperature: FloatProperty(
        name="Temperature",
        description="How adventurous free choices are; 0 always takes the likeliest",
        default=0.9,
        min=0.0,
        max=10.0,
        soft_max=2.0,
        options=set(),
    )
    rules: PointerProperty(type=RuleSettings)
    terrain_collection: PointerProperty(
        name="Collection",
        description="More to fight on and among, such as rocks, or a whole level",
        type=bpy.types.Collection,
        update=_on_terrain,
    )
    separation_cap: FloatProperty(
        name="Separation Cap",
        description="Free bodies stay within this distance, of 2 m or more. 0 is off",
        min=0,
        max=1e4,
        unit="LENGTH",
        options=set(),
    )
    own_range: BoolProperty(
        name="Own Range", description="Simulate these frames, not the scene's. They may be negative", options=set()
    )
    frame_start: fields.frame("Start")
    frame_end: fields.frame("End", 250)
    auto: BoolProperty(
        name="Auto",
        description="Simulate again after every edit, from the first frame that it affects",
        update=_on_auto,
        options=set(),
    )
    synced: StringProperty(description="A digest of the keys and ground that Auto has seen", options={"HIDDEN"})
    keep_rest: BoolProperty(
        name="Keep Rest",
        description="After an edit, come back to this take 2.5 s later. Off: the fight goes on from the change",
        options=set(),
    )
    fighter_index: IntProperty(
        name="Fighter",
        description="Whose keys the panel sets. Clicking a fighter or its lane chooses it too",
        default=1,
        min=0,
        options=set(),
    )
    fighter: EnumProperty(
        name="Fighter",
        description="The selected fighter, by name",
        items=menus.fighter_items,
        get=lambda fight: fighters.selected_place(fight.id_data),
        set=lambda fight, place: setattr(fight, "fighter_index", place),
        options=set(),
    )
    take: PointerProperty(description="The data of the selected take", type=bpy.types.Text)
    baked_unit: FloatProperty(description="Metres in a unit when the take was put on the armatures", options={"HIDDEN"})
    takes: CollectionProperty(type=TakeSlot)
    take_index: IntProperty(
        name="Take", description="Click to show a take, and double-click to rename it", update=_on_take, options=set()
    )
    locks: CollectionProperty(type=LockSettings)
    rerolls: CollectionProperty(type=RerollSettings)
    slow: CollectionProperty(type=SlowSettings)
    loop: fields.switch("Loop", "The last frame runs into the first, for a game's cycle")
    pose_selected: fields.switch("Only Selected Bones", "The other joints stay free. Off: the whole body is keyed")
    pose_place: fields.switch("Also Key Its Place", "Key where it stands and faces too. Off: it poses wherever it is")
    pose_hold: IntProperty(name="Hold", description="Frames for which the pose is held", min=0, options=set())
    note_first: fields.frame("First")
    note_last: fields.frame("Last", 100)
    note_body: EnumProperty(
        name="Fighter",
        description="Whom the lock, the roll or the splice is for",
        items=menus.range_items,
        options=set(),
    )
    camera: PointerProperty(type=bpy.types.Object)
    beats: PointerProperty(type=BeatSettings)
    story: PointerProperty(type=StorySettings)
    cuts: PointerProperty(type=CutSettings)
    overlays: PointerProperty(type=OverlaySettings)
    measured: StringProperty(description="The report of Measure Armatures, as JSON", options={"HIDDEN"})
    measured_names: StringProperty(description="The fighters' names in that report, as JSON", options={"HIDDEN"})
    measured_keys: StringProperty(description="A digest of the handed-over keys that it was of", options={"HIDDEN"})
    hand_over_tolerance: FloatProperty(
        name="Tolerance (cm)",
        description="How far a joint may stray from the take. More gives fewer keys",
        default=1.0,
        min=0.1,
        max=20.0,
        options=set(),
    )
    hand_over_blend: IntProperty(
        name="Blend",
        description="Frames inside a range over which the new motion eases out of the keys that are kept",
        min=0,
        options=set(),
    )
    show_spans: BoolProperty(
        name="Show in Timeline", description="Draw actions, hits, locks and problems there", default=True, options=set()
    )
    show_paths: BoolProperty(
        name="Paths", description="Draw the keyed paths, with points to drag", default=True, options=set()
    )
    show_contacts: fields.rule("Contacts", "Mark where blows touch, in the viewport and the lanes")
    show_names: fields.rule("Fighter Names", "Write each name over its fighter, in a fight of three or more")
    show_penetrations: BoolProperty(
        name="Mark Penetrations", description="Mark the joints that are under the ground", default=True, options=set()
    )
    paint_camera: EnumProperty(
        name="Camera",
        description="Through which the fight is painted",
        items=[
            ("FOLLOW", "Follow", "A camera that keeps the fighters in view", 0),
            ("SCENE", "Scene", "The scene's active camera", 1),
        ],
        options=set(),
    )
    training: PointerProperty(type=TrainingSettings)
    paint: PointerProperty(type=PaintSettings)
    painting: PointerProperty(type=bpy.types.Image)
    painted_frame: IntProperty(options={"HIDDEN"})
    show_painting: BoolProperty(
        name="Show Painting", description="Lay the painted frame over the camera view", default=True, options=set()
    )
