# mypy: disable-error-code="valid-type"
"""A fighter's own rig, weapon and clips as they were last read, and where in the scene they come from."""

import bpy
from bpy.props import BoolProperty, CollectionProperty, PointerProperty, StringProperty


class ClipSource(bpy.types.PropertyGroup):
    """Its name is the clip's."""

    action: PointerProperty(type=bpy.types.Action)
    rig: PointerProperty(description="The armature that the Blender action was made for", type=bpy.types.Object)
    state: StringProperty(description="A digest of the Blender action as it was read")


class OutfitSettings(bpy.types.PropertyGroup):
    stored: StringProperty(description="The fighter's rig, weapon and clips, as in a choreography")
    digest: StringProperty(description="Of what is stored")
    state: StringProperty(description="A digest of the rig and the weapon as they were read")
    holds_object: BoolProperty(description="The stored weapon was read from an object in the fighter's hand")
    holds_shield: BoolProperty(description="The stored shield was read from an object on the fighter's arm")
    nearest: StringProperty(description="Another of the pack's bodies, if the rig is built more like that")
    clips: CollectionProperty(type=ClipSource)
