# mypy: disable-error-code="valid-type"
"""What a .blend stores about its fight. Names and enum numbers are a file format: add to them, never change them."""

from collections.abc import Callable, Collection
from itertools import count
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

from ...backend.observation.style import MAX_CONTROL_STRENGTH, MAX_GUIDANCE
from ...backend.world.body.actions import ROLES
from ...backend.world.choreography.choreography import BOTH, OPPONENT, TRAVEL, UNPINNED
from ...backend.world.report.inspector import BLOCKS
from ..data.rigs import BODY_OF, MARKER
from . import menus

SCENE_VERSION = 2
HEADINGS = ("handle", TRAVEL, OPPONENT, UNPINNED)  # by stored number
BODY_ITEMS = [(BOTH, "Both", "", 0), ("hunter", "Hunter", "", 1), ("monster", "Monster", "", 2)]


class _Callbacks:
    """What happens when a property changes. That work needs this module, so `registration` connects it."""

    terrain: Callable[[Any, Any], None]
    take: Callable[[Any], None]
    auto: Callable[[], None]


callbacks = _Callbacks()


def _can_be_terrain(fight: Any, candidate: Any) -> bool:
    solid = candidate.type in ("MESH", "CURVE", "SURFACE", "FONT", "META", "EMPTY")
    return solid and BODY_OF not in candidate and MARKER not in candidate


def _on_terrain(fight: Any, context: Any) -> None:
    callbacks.terrain(fight.id_data, context.evaluated_depsgraph_get())


def _on_take(fight: Any, context: Any) -> None:
    callbacks.take(fight.id_data)


def _on_auto(fight: Any, context: Any) -> None:
    callbacks.auto()


def free_take_name(wanted: str, taken: Collection[str]) -> str:
    """`wanted` if it is free, or else with a number after it. Without a name, a take is Take 1, Take 2 and so on."""
    named = bool(wanted.strip())
    if named and wanted not in taken:
        return wanted
    numbered = (f"{wanted} {number}" for number in count(2)) if named else (f"Take {number}" for number in count(1))
    return next(name for name in numbered if name not in taken)


def _on_take_name(slot: Any, context: Any) -> None:
    """Splices and scripts find a take by its name, and an empty name means the selected take."""
    others = {each.name for each in slot.id_data.marionette.takes if each != slot}
    if (free := free_take_name(slot.name, others)) != slot.name:
        slot.name = free


def _frame(name: str, default: int = 1) -> Any:
    words = f"The range's {name.lower()} frame"
    return IntProperty(name=name, description=words, default=default, min=-1_048_574, max=1_048_574, options=set())


class HandleSettings(bpy.types.PropertyGroup):
    """On a root handle. The animator keys these, with the handle's location and rotation."""

    body: StringProperty(options={"HIDDEN"})
    action: EnumProperty(name="Action", description="What the body does from this key on", items=menus.action_items)
    speed: FloatProperty(
        name="Speed", description="Playback rate of the action keyed on the same frame", default=1.0, min=0.25, max=4.0
    )
    in_force: BoolProperty(
        name="Follow Handle",
        description="While on, the fighter goes where the handle's keys go. Key Position and Key Last key this for you",
    )
    heading: EnumProperty(
        name="Facing",
        description="Where the fighter faces at a position key",
        items=[
            (HEADINGS[0], "As the Arrow", "Face where the handle's arrow points", 0),
            (HEADINGS[1], "Along the Path", "Face the way that the path goes", 1),
            (HEADINGS[2], "The Opponent", "Face the other fighter", 2),
            (HEADINGS[3], "Free", "The model chooses where to face", 3),
        ],
    )
    turn_in_force: BoolProperty(name="Hold Facing", description="While on, the facing is keyed by itself")
    curve: PointerProperty(
        name="Curve",
        description="A curve for the root to follow, from its first arrival key to its last",
        type=bpy.types.Object,
        poll=lambda _, candidate: candidate.type == "CURVE" and not candidate.get(MARKER),
    )
    along: FloatProperty(name="Along", description="How far along the curve", subtype="PERCENTAGE", min=0, max=100)
    hit: EnumProperty(name="Attack", description="The attack that lands on this key's frame", items=menus.attack_items)
    hit_part: EnumProperty(name="Part", description="Where on the target it lands", items=menus.part_items)
    hit_reaction: EnumProperty(name="Reaction", description="What the target does about it", items=menus.reaction_items)


class TakeSlot(bpy.types.PropertyGroup):
    """A named take. Simulating replaces the data of the one that is selected."""

    name: StringProperty(
        name="Name", description="If another take has it, a number is added", update=_on_take_name, options=set()
    )
    holder: PointerProperty(type=bpy.types.Text)
    ghost: BoolProperty(name="Ghost", description="Show this take as a ghost beside the selected one", options=set())


class RangeSettings:
    """Mixed into what holds for some frames, and one or both bodies."""

    first: _frame("First")
    last: _frame("Last")
    body: EnumProperty(name="Body", items=BODY_ITEMS, options=set())


class LockSettings(RangeSettings, bpy.types.PropertyGroup):
    """Its name is that of the take it was made from. It keeps that take's data even if the take changes or goes."""

    holder: PointerProperty(type=bpy.types.Text)


class RerollSettings(RangeSettings, bpy.types.PropertyGroup):
    seed: IntProperty(name="Seed", min=0, options=set())


class MappedBone(bpy.types.PropertyGroup):
    """Its name is that of one of the body's joints."""

    bone: StringProperty(name="Bone", description="The bone of your rig that plays this joint", options=set())


class BodyObjects(bpy.types.PropertyGroup):
    rig: PointerProperty(type=bpy.types.Object)
    start: PointerProperty(type=bpy.types.Object)
    handle: PointerProperty(type=bpy.types.Object)
    target: PointerProperty(description="The animator's own rig", type=bpy.types.Object)
    bones: CollectionProperty(type=MappedBone)
    before: StringProperty(description="How that rig was before it played, as JSON")
    before_action: PointerProperty(description="The Blender action that it was playing", type=bpy.types.Action)
    warning: StringProperty(description="What is wrong with how it plays")
    unchecked: BoolProperty(description="It has not been compared with a take since its map was applied")
    target_gone: BoolProperty(description="It is no longer in the scene")


def _rule(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description, default=True, options=set())


class RuleSettings(bpy.types.PropertyGroup):
    rigid: _rule("Rigid Skeleton", "Fit every step to the bones' true lengths")
    ground: _rule("Ground Collider", "Keep the bodies and the blade out of the ground")
    feet: _rule("Plant Feet", "Hold a standing foot in its place")
    walls: _rule("Slide Along Walls", "A free body stays out of walls and on the terrain; tails and blades turn aside")
    bodies: _rule("Keep Apart", "A free body does not pass through the other")
    inertia: _rule("Inertia", "No joint changes speed more abruptly than in the artist's clips")


def _switch(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description, options=set())


class OverlaySettings(bpy.types.PropertyGroup):
    skeletons: _switch("Skeletons", "The bones, through the bodies")
    names: _switch("Joint Names", "As many as fit; zoom in for more")
    clearance: _switch("Clearance", "Joints by height: blue is clear, yellow within 10 cm, magenta under the ground")
    overlap: _switch("Overlap", "Parts of the monster that the hunter's torso is inside, unless they are striking him")
    feet: _switch("Feet", "A white ring round a foot that stands, and a magenta one round one that slides")
    blade: _switch("Blade Arc", "Where the blade has just been")
    patches: _switch("Height Patch", "The heights that the networks read round each body")
    raw_pose: _switch("Before Rules", "The pose as the network gave it, in yellow")
    trails: _switch("Root Trails", "Where each root goes in the take")
    ground: _switch("Ground", "As the backend sees it: blue is easy, yellow steep, orange barred, chequered missing")
    block: EnumProperty(
        name="Block", items=[(block, block.title(), "", number) for number, block in enumerate(BLOCKS)], options=set()
    )


class PaintedFrame(bpy.types.PropertyGroup):
    """Its name is the frame's number. The picture itself is in this computer's store."""

    key: StringProperty()
    mark: StringProperty()


def _text(name: str, description: str = "", **options: Any) -> Any:
    return StringProperty(name=name, description=description, options=set(), **options)


def _share(name: str, description: str) -> Any:
    return FloatProperty(name=name, description=description, default=1.0, min=0, max=1, subtype="FACTOR", options=set())


class PaintSettings(bpy.types.PropertyGroup):
    painter: EnumProperty(
        name="Painter",
        items=[
            ("embedded", "Embedded", "The pack's own small model. It needs no download", 0),
            ("stills", "Stills", "Stable Diffusion with a depth ControlNet, each frame by itself", 1),
            ("video", "Video", "Wan VACE", 2),
            ("paper", "Paper", "The paper's video model, from an imported pack, with its own follow camera", 6),
            ("bones", "Control: Bones", "Height, bone id and depth, as in the paper", 3),
            ("solid", "Control: Solid", "The same, with solid bodies", 4),
            ("depth", "Control: Depth", "Plain depth; near is white", 5),
            ("normal", "Control: Normal", "Which way each surface faces, as the camera sees it", 7),
            ("mask", "Control: Mask", "The monster in red, the hunter in green and the weapon in blue", 8),
        ],
        options=set(),
    )
    look: _text("Look", "One that the pack's painter has learned. Empty: its first", search=menus.look_items)
    reference: PointerProperty(name="Reference", description="A picture to take the look from", type=bpy.types.Image)
    prompt: _text("Prompt")
    negative_prompt: _text("Negative Prompt")
    seed: IntProperty(name="Seed", min=0, options=set())
    steps: IntProperty(
        name="Steps", description="Of a pretrained model. 0: its usual number", min=0, max=500, options=set()
    )
    own_guidance: _switch("Own Guidance", "Set the guidance yourself, as Turbo and Lightning models need")
    guidance: FloatProperty(
        name="Guidance",
        description="How hard the model is pushed towards the prompt. 1 or less turns it off, for Turbo and Lightning",
        default=1.0,
        min=0,
        max=MAX_GUIDANCE,
        options=set(),
    )
    control_strength: FloatProperty(
        name="Control Strength",
        description="How firmly the picture is held to the fight's shapes. Lower it if the picture looks burnt",
        default=1.0,
        min=0,
        max=MAX_CONTROL_STRENGTH,
        options=set(),
    )
    full_size: _switch(
        "Render Size", "Paint at the scene's output size, not at the size that the painter is trained at"
    )
    own_range: _switch("Own Range", "Paint these frames, not the whole take")
    first: _frame("First")
    last: _frame("Last", 250)
    follow: _switch("Follow", "Paint whichever frame the playhead is on")
    inset: _switch("Inset", "Show the picture in a corner, even when looking through its camera")
    opacity: _share("Opacity", "Of the picture in the camera view")
    wipe: _share("Wipe", "How much of the camera view the picture covers, from the left")
    frames: CollectionProperty(type=PaintedFrame)


class MoveSettings(bpy.types.PropertyGroup):
    clip: StringProperty()
    number: IntProperty(description="The action's id")
    role: EnumProperty(
        name="Role", items=[(role, role.title(), "", n) for n, role in enumerate(("skip", *ROLES))], options=set()
    )
    seconds: FloatProperty(name="Seconds", description="A shorter time plays it faster", min=0.05, options=set())
    strikes: _text("Strikes", "The joint that lands the blow. Empty: have it found")
    impact: FloatProperty(name="Impact", description="Seconds into the move. 0: have it found", min=0, options=set())
    speed: FloatProperty()


class TrainingSettings(bpy.types.PropertyGroup):
    rig: PointerProperty(name="Rig", type=bpy.types.Object, poll=lambda _, candidate: candidate.type == "ARMATURE")
    body: EnumProperty(name="Body", items=[("monster", "Monster", "", 0), ("hunter", "Hunter", "", 1)], options=set())
    moves: CollectionProperty(type=MoveSettings)
    move_index: IntProperty(min=0, options=set())
    all_feet: _rule("Plant Front Feet", "Of a creature on four legs")
    minutes: FloatProperty(name="Minutes", default=10.0, min=0.01, precision=0, options=set())


class FightSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Of this data; 0 where the scene has no fight", options={"HIDDEN"})
    collection: PointerProperty(type=bpy.types.Collection)
    monster: PointerProperty(type=BodyObjects)
    hunter: PointerProperty(type=BodyObjects)
    terrain: PointerProperty(
        name="Terrain",
        description="The object to fight on, with its children and instances. Empty: flat ground at height 0",
        type=bpy.types.Object,
        poll=_can_be_terrain,
        update=_on_terrain,
    )
    seed: IntProperty(name="Seed", description="Another seed gives other free choices", min=0, options=set())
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
    frame_start: _frame("Start")
    frame_end: _frame("End", 250)
    auto: BoolProperty(
        name="Auto",
        description="Simulate again after every edit, from the first frame that it affects",
        update=_on_auto,
        options=set(),
    )
    synced: StringProperty(description="A digest of the keys and ground that Auto has seen", options={"HIDDEN"})
    keep_rest: BoolProperty(
        name="Keep Rest",
        description="After an edit of keys, come back to this take 2.5 s later. Off: the fight goes on from the change",
        options=set(),
    )
    fighter: EnumProperty(
        name="Fighter",
        description="Whose keys the panel sets. Clicking a fighter or its lane chooses it too",
        items=BODY_ITEMS[1:],
        options=set(),
    )
    take: PointerProperty(description="The data of the selected take", type=bpy.types.Text)
    takes: CollectionProperty(type=TakeSlot)
    take_index: IntProperty(name="Take", update=_on_take, options=set())
    locks: CollectionProperty(type=LockSettings)
    rerolls: CollectionProperty(type=RerollSettings)
    note_first: _frame("First")
    note_last: _frame("Last", 100)
    note_body: EnumProperty(
        name="Body", description="Whom the lock, the roll or the splice is for", items=BODY_ITEMS, options=set()
    )
    camera: PointerProperty(type=bpy.types.Object)
    overlays: PointerProperty(type=OverlaySettings)
    measured: StringProperty(description="The report of Measure Armatures, as JSON", options={"HIDDEN"})
    show_spans: BoolProperty(
        name="Show in Timeline", description="Draw actions, hits, locks and problems there", default=True, options=set()
    )
    show_paths: BoolProperty(
        name="Paths", description="Draw the keyed paths, with points to drag", default=True, options=set()
    )
    show_penetrations: BoolProperty(
        name="Mark Penetrations", description="Mark the joints that are under the ground", default=True, options=set()
    )
    paint_camera: EnumProperty(
        name="Camera",
        items=[
            ("FOLLOW", "Follow", "A camera that keeps both bodies in view", 0),
            ("SCENE", "Scene", "The scene's active camera", 1),
        ],
        options=set(),
    )
    training: PointerProperty(type=TrainingSettings)
    paint: PointerProperty(type=PaintSettings)
    painting: PointerProperty(type=bpy.types.Image)
    painted_frame: IntProperty(options={"HIDDEN"})
    show_painting: BoolProperty(name="Show Painting", default=True, options=set())


_CLASSES = (
    HandleSettings,
    TakeSlot,
    LockSettings,
    RerollSettings,
    MappedBone,
    BodyObjects,
    RuleSettings,
    OverlaySettings,
    PaintedFrame,
    PaintSettings,
    MoveSettings,
    TrainingSettings,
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
