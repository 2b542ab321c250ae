# mypy: disable-error-code="valid-type"
"""How the fight is painted, and which frames are."""

import bpy
from bpy.props import CollectionProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ....backend.observation.style import MAX_CONTROL_STRENGTH, MAX_GUIDANCE
from . import fields, menus


class PaintedFrame(bpy.types.PropertyGroup):
    """Its name is the frame's number. The picture itself is in this computer's store."""

    key: StringProperty()
    mark: StringProperty()


class PaintSettings(bpy.types.PropertyGroup):
    painter: EnumProperty(
        name="Painter",
        description="What makes the pictures",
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
    look: fields.text("Look", "One that the pack's painter has learned. Empty: its first", search=menus.look_items)
    reference: PointerProperty(name="Reference", description="A picture to take the look from", type=bpy.types.Image)
    prompt: fields.text("Prompt", "What the picture should show")
    negative_prompt: fields.text("Negative Prompt", "What the picture should not show")
    seed: IntProperty(name="Seed", description="Another seed gives another picture", min=0, options=set())
    steps: IntProperty(
        name="Steps", description="Of a pretrained model. 0: its usual number", min=0, max=500, options=set()
    )
    own_guidance: fields.switch("Own Guidance", "Set the guidance yourself, as Turbo and Lightning models need")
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
    full_size: fields.switch(
        "Render Size", "Paint at the scene's output size, not at the size that the painter is trained at"
    )
    own_range: fields.switch("Own Range", "Paint these frames, not the whole take")
    first: fields.frame("First")
    last: fields.frame("Last", 250)
    follow: fields.switch("Follow", "Paint whichever frame the playhead is on")
    inset: fields.switch("Inset", "Show the picture in a corner, even when looking through its camera")
    opacity: fields.share("Opacity", "Of the picture in the camera view")
    wipe: fields.share("Wipe", "How much of the camera view the picture covers, from the left")
    frames: CollectionProperty(type=PaintedFrame)
