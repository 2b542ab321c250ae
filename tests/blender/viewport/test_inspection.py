import bpy
import numpy as np
import pytest
from timers import look


def test_the_armatures_are_measured_by_their_mesh_with_the_animators_corrections(addon, fight, scene):
    for body in ("hunter", "monster"):
        fight.key_action(body, 1, "idle")
    fight.simulate()
    stored, played = addon.inspection.build_report(fight.take()).measures, fight.report(armatures=True).measures
    for name in ("slide", "skin_depth", "correction"):
        assert played[name] == pytest.approx(stored[name], abs=2e-3), name
    fight.settings.hunter.rig.delta_location.z = 0.25
    problems = {problem.kind: problem for problem in fight.report(armatures=True).problems}
    assert problems.keys() == {"floating", "unsupported"}
    assert (problems["floating"].frames, problems["floating"].size) == ((1, 60), pytest.approx(0.25, abs=0.02))


def test_a_correction_that_sinks_the_hunter_is_found_and_a_click_goes_to_it(addon, fight, scene):
    for body in ("hunter", "monster"):
        fight.key_action(body, 1, "idle")
    fight.simulate()
    rig = fight.settings.hunter.rig
    assert fight.report(armatures=True).problems == []
    root = rig.pose.bones["root"]
    for frame, depth in ((20, 0), (30, 0.2), (40, 0)):
        scene.frame_set(frame)
        root.location = root.location + root.bone.matrix_local.inverted().to_3x3().col[2] * (
            -depth - (rig.matrix_world @ root.head).z
        )
        root.keyframe_insert("location")
    bpy.ops.marionette.measure_armatures()
    assert fight.report().problems == []
    [problem] = addon.inspection.shown_report(scene).problems
    assert (problem.kind, problem.body, problem.worst, problem.size) == (
        "penetration",
        "hunter",
        30,
        pytest.approx(0.2, abs=0.005),
    )

    addon.problems.refresh()
    listing = bpy.context.window_manager.marionette_problems
    listing.index = 0
    assert scene.frame_current == 30 and "20 cm under ground" in listing.rows[0].name
    assert problem.frames in [mark.frames for mark in addon.lanes.marks(scene)]
    [sheet] = addon.overlays.sheets(scene, bpy.context.evaluated_depsgraph_get())
    assert any(words.endswith(" 20 cm") for _, _, words in sheet.figure.faults)


def test_moved_ground_makes_the_frames_near_it_stale(addon, fight, scene):
    bpy.ops.mesh.primitive_plane_add(size=100)
    fight.settings.terrain = ground = bpy.context.object
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, -40, 0))
    rock, scene.frame_end = bpy.context.object, 100
    rock.parent = ground
    fight.key_action("monster", 1, "idle")
    fight.key_root("hunter", 1, (0, -4))
    fight.key_root("hunter", 100, (16, -4))
    fight.simulate()
    rock.location.x = 5
    look(addon)
    assert addon.auto_simulate.stale_frame(scene) is None
    rock.location.xy = (14.5, -3)
    look(addon)
    assert 55 < addon.auto_simulate.stale_frame(scene) == fight.stale_frame < 70  # he is within 4 m of it from frame 63
    assert (fight.stale_frame, 101) in [mark.frames for mark in addon.lanes.marks(scene)]
    fight.simulate()
    look(addon)
    assert addon.auto_simulate.stale_frame(scene) is None


def test_each_overlay_has_something_to_show(addon, fight, scene):
    bpy.ops.mesh.primitive_plane_add(size=14)
    fight.settings.terrain, fight.settings.show_penetrations = bpy.context.object, False
    fight.key_action("monster", 1, "idle")
    fight.key_action("hunter", 1, "idle")
    fight.key_root("hunter", 50, (0, 3.6))
    fight.simulate()
    scene.frame_set(55)
    for name in addon.overlays.SWITCHES:
        setattr(fight.settings.overlays, name, True)
        figures = [sheet.figure for sheet in addon.overlays.sheets(scene, bpy.context.evaluated_depsgraph_get())]
        places = [shapes.reshape(-1, 3) for f in figures for shapes, _ in (*f.lines, *f.faces, *f.dots, *f.names)]
        places = np.concatenate(places)
        assert len(places) > 1 and np.abs(places).max() < 30, name
        setattr(fight.settings.overlays, name, False)
    missing, _, _, easy = (shapes for shapes, _ in figures[0].faces)
    assert np.abs(easy[..., ::2]).max() == 7 and np.abs(missing[..., ::2]).max((1, 2)).min() > 7
