"""A take on the user's own rigs in a real Blender window, with their panel."""

import sys
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
from window import MORE, editor, hurried, module, open_fight_tab, open_panels, press, run, shot

CHILDREN = ("course", "notes", "paint_options")


def retargeting():
    yield from open_fight_tab()
    jobs, window, area = module("service.jobs"), bpy.context.window_manager.windows[0], editor("VIEW_3D")
    bpy.ops.marionette.load_choreography(filepath=str(MORE[0]))
    yield from hurried(jobs)
    names = []
    for body, file in zip(("hunter", "monster"), MORE[1:3], strict=True):
        before = set(bpy.data.objects)
        with bpy.context.temp_override(window=window, area=area):
            bpy.ops.import_scene.gltf(filepath=str(file))
            [rig] = [item for item in set(bpy.data.objects) - before if item.type == "ARMATURE"]
            bpy.context.view_layer.objects.active = rig
            bpy.ops.marionette.use_rig(body=body)
        names.append(rig.name)
    bpy.context.scene.frame_set(200)
    panels = {name.removeprefix("MARIONETTE_PT_") for name in dir(bpy.types) if name.startswith("MARIONETTE_PT_")}
    children_first = sorted(panels - {"fight", "targets", "hand_over"}, key=lambda name: name not in CHILDREN)
    above = open_panels(("targets", "hand_over"), hiding=children_first)
    view = area.spaces.active.region_3d
    view.view_location, view.view_distance = rig.matrix_world @ rig.pose.bones[0].head, 16
    area.spaces.active.overlay.show_bones = False
    yield from shot("1_rigs")
    yield from press(window, "LEFTMOUSE", 1056, 708)  # the arrow of the selected fighter's map
    yield from shot("2_map")
    clip = {"action": "Backflip", "filepath": str(MORE[3]), "kind": "ATTACK"}
    for name, typed in (("set_weapon", {}), ("add_clip", clip)):
        yield from press(window, "ESC", area.x + 400, area.y + 400)
        with bpy.context.temp_override(window=window, area=area):
            getattr(bpy.ops.marionette, name)("INVOKE_DEFAULT", body="hunter", **typed)
        yield from shot(f"3_{name}")
        yield from press(window, "RET", 200, 520)  # over the title, since over a field it would edit that
    bpy.context.scene.marionette.fighter = "hunter"
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.marionette.hand_over()
    yield from shot("4_handed_over")
    assert bpy.context.scene.marionette.fighter == "hunter"
    handed_over = module("fight.played").handed_over(bpy.context.scene)
    outfit = module("data.outfits").read(module("fight.fight_objects").objects_of(bpy.context.scene, "hunter"))
    for panel in reversed(above):
        bpy.utils.register_class(panel)
    targets = [module("fight.user_rigs").target_of(bpy.context.scene, body).name for body in ("hunter", "monster")]
    dialogs = [outfit.weapon.length, *(each.name for each in outfit.clips)]
    found = {"imported": names, "targets": targets, "dialogs": dialogs, "handed_over": handed_over}
    return {"errors": jobs.status.error, **found}


run(retargeting(), 280)
