"""The paper's release in a real Blender window: its licence, importing, its terrain, renaming and a painted frame."""

import sys
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))
from window import MORE, editor, hurried, module, open_fight_tab, open_panels, press, run, shot


def importing():
    yield from open_fight_tab()
    jobs, window, area = module("service.jobs"), bpy.context.window_manager.windows[0], editor("VIEW_3D")
    above = open_panels(
        ("browser", "training", "release"), hiding=("notes", "takes", "problems", "fighters", "fighter")
    )
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.marionette.import_release("INVOKE_DEFAULT")
    yield from shot("1_licence")
    yield from press(window, "ESC", 600, 500)
    bpy.ops.marionette.import_release(directory=str(MORE[0]), accept=True)
    turns = yield from hurried(jobs, jobs.importer)
    yield from shot("2_imported")
    bpy.ops.marionette.load_choreography(
        filepath=str(module("service.preferences").current_pack().folder / "example.json")
    )
    yield from hurried(jobs)
    bpy.context.scene.frame_set(40)
    bpy.ops.marionette.rename_action(body="hunter", action="action_12", name="uppercut", role="attack")
    yield from hurried(jobs, jobs.importer)
    bpy.ops.marionette.paint()
    yield from hurried(jobs, jobs.painter)
    yield from shot("3_fight")
    listed = [entry.action for entry in bpy.context.window_manager.marionette_browser.entries]
    for panel in reversed(above):
        bpy.utils.register_class(panel)
    return {"turns": turns, "errors": jobs.status.error + jobs.importer.error + jobs.painter.error, "listed": listed}


run(importing(), 280)
