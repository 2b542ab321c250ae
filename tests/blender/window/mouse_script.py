"""A fight that is edited only by the X server's mouse and key events. The script only looks at the result."""

import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d

sys.path.append(str(Path(__file__).parent))
from window import ZIP, editor, module, run, shot, use_light_theme

# Pixels from the sidebar's left and top edges. Auto is clicked with two fighters, and those above it with three.
BUTTONS = {
    "new_fight": (100, 47),
    "add": (234, 112),
    "third_name": (60, 160),
    "body": (234, 174),
    "aim": (234, 376),
    "key_position": (75, 486),
    "key_last": (194, 486),
    "auto": (208, 547),
}


def window():
    return bpy.context.window_manager.windows[0]


def fight():
    return bpy.context.scene.marionette


def read():
    return module("timeline.reading").read_choreography(bpy.context.scene)


def actions():
    return [(key.frame, key.action, key.speed) for key in read().tracks[1].actions]


def region(kind, part="WINDOW"):
    return next(each for each in editor(kind).regions if each.type == part)


def xdo(*words, wait=0.7):
    subprocess.run(["xdotool", *map(str, words)], check=True)
    yield wait


def move(x, y):
    yield from xdo("mousemove", round(x), 899 - round(y), wait=0.5)


def click(x, y, times=1):
    yield from move(x - 1, y)
    yield from move(x, y)
    yield from xdo("click", "--repeat", times, "--delay", 40, 1, wait=1.2)


def drag(x, y, right, up, cancel=False):
    yield from move(x - 1, y)
    yield from move(x, y)
    yield from xdo("mousedown", 1)
    for share in (0.5, 1):
        yield from move(x + share * right, y + share * up)
    if cancel:
        yield from shot("4_dragging")
        yield from xdo("key", "Escape")
    yield from xdo("mouseup", 1, wait=1.2)


def button(name, times=1):
    sidebar, (right, down) = region("VIEW_3D", "UI"), BUTTONS[name]
    yield from click(sidebar.x + right, sidebar.y + sidebar.height - down, times)


def lane(frame, fighter=1, share=0.4):
    own = region("DOPESHEET_EDITOR")
    with bpy.context.temp_override(window=window(), area=editor("DOPESHEET_EDITOR"), region=own):
        layout = module("viewport.lane_layout").LaneLayout.of(bpy.context)
    return own.x + layout.x_of(frame), own.y + layout.y_of(fighter, share)


def strip(kind, frame):
    strips = module("timeline.strip_edits").lanes_of(bpy.context.scene)[1].strips()
    return next(each for each in strips if each.id == (1, kind, frame))


def frames(count):
    return lane(count)[0] - lane(0)[0]


def in_view(place):
    own = region("VIEW_3D")
    return np.array(location_3d_to_region_2d(own, own.data, place)) + np.array([own.x, own.y])


def scrub(frame):
    own = region("DOPESHEET_EDITOR")
    yield from click(lane(frame)[0], own.y + own.height - 10)
    assert bpy.context.scene.frame_current == frame


def add_move(frame, typed):
    yield from click(*lane(frame), times=2)
    yield from xdo("type", typed, wait=1.2)
    if " " in typed:
        yield from shot("3_search")
    yield from xdo("key", "Return", wait=1.2)


def add_raptor():
    yield from button("add")
    yield from xdo("key", "r", wait=2.0)


def rename(typed):
    yield from button("third_name", times=2)
    yield from xdo("type", typed)
    yield from xdo("key", "Return", wait=1.2)


def undo():
    yield from xdo("key", "ctrl+z", wait=1.5)


def followed():
    """Waits for Auto. Returns the take, once the armatures are known to play it."""
    jobs, order = module("service.jobs"), module("simulation.tasks").Order
    while jobs.is_busy() or fight().synced != order.of(bpy.context.scene, bpy.context.evaluated_depsgraph_get()).digest:
        assert not jobs.status.error, jobs.status.error
        yield 0.5
    take = module("fight.takes").load(bpy.context.scene)
    for body, did in zip(take.cast, take.bodies, strict=True):
        rig = module("fight.fight_objects").objects_of(bpy.context.scene, body.name).rig
        played = module("data.rigs").joint_positions(rig, body.skeleton)
        assert np.abs(played - did.scene_points[take.row_of(bpy.context.scene.frame_current)]).max() < 1e-3
    assert take.choreography == read()
    return take


def undone(edit):
    """Makes an edit, and takes it back in one step. Returns the take that it gave."""
    before = read()
    yield from edit
    assert read() != before
    take = yield from followed()
    yield from undo()
    assert read() == before
    yield from followed()
    return take


def set_up():
    bpy.ops.extensions.package_install_files(filepath=str(ZIP), repo="user_default", enable_on_install=True)
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    bpy.context.scene.frame_end = 100
    yield from click(300, 400)  # closes the splash screen
    yield from xdo("key", "n", wait=1.5)
    region("VIEW_3D", "UI").active_panel_category = "Fight"
    yield from shot("1_empty")


def layouts():
    return {w.name: [(a.type, a.width, a.height) for a in w.screens[0].areas] for w in bpy.data.workspaces}


def with_the_mouse():
    yield from set_up()
    others = layouts()
    yield from button("new_fight")
    yield 4.0
    assert window().workspace.name == "Fight" and others.items() <= layouts().items()
    yield from shot("2_workspace")
    yield from button("auto")
    assert fight().auto
    yield from followed()

    assert (yield from undone(add_raptor())).names == ("monster", "hunter", "raptor")
    yield from add_raptor()
    yield from rename("Rex")
    assert (yield from followed()).names[2] == "Rex" and "Rex" in bpy.data.objects
    yield from button("body")
    yield from shot("2_fighter")
    yield from xdo("key", "Escape")

    added = yield from undone(add_move(20, "roll"))
    assert added.action_names(21)[1] == "roll"
    yield from add_move(20, "roll")
    yield from add_move(70, "hit with slash")
    assert actions() == [(20, "roll", 1)] and [(hit.frame, hit.action) for hit in read().hits] == [(70, "slash")]
    yield from scrub(70)
    yield from drag(*lane(28), frames(10), 0, cancel=True)
    assert actions() == [(20, "roll", 1)]
    moved = yield from undone(drag(*lane(28), frames(10), 0))
    assert moved.action_names(28)[1] != "roll" == moved.action_names(31)[1]
    roll = strip("action", 20)
    trimmed = yield from undone(drag(lane(roll.end)[0] - 2, lane(0)[1], -frames(8), 0))
    assert trimmed.choreography.tracks[1].actions[0].speed > 1.2
    retimed = yield from undone(drag(lane(strip("hit", 70).first)[0] + 2, lane(0)[1], -frames(6), 0))
    [slash] = retimed.choreography.hits
    assert slash.frame == 70 and slash.speeds[0] < 0.8 and slash.speeds[1:] == (1, 1)

    def boxed_and_deleted():
        yield from drag(*lane(12, share=0.75), frames(14), -14)
        yield from xdo("key", "x", wait=1.2)

    assert not (yield from undone(boxed_and_deleted())).choreography.tracks[1].actions

    def duplicated():
        yield from click(*lane(28))
        yield from xdo("key", "shift+d")
        yield from click(*lane(88))

    assert len((yield from undone(duplicated())).choreography.tracks[1].actions) == 2

    def aimed():
        yield from button("aim")
        rig = fight().monster.rig
        yield from click(*in_view(rig.matrix_world @ rig.pose.bones["chest"].head))

    [hit] = (yield from undone(aimed())).choreography.hits
    assert hit.part and hit.on == "monster"

    for frame, name in ((5, "key_position"), (45, "key_last")):
        yield from scrub(frame)
        yield from button(name)
        yield from followed()
    point = read().tracks[1].path[-1].at
    dragged = yield from undone(drag(*in_view(point), -60, -25))
    assert np.abs(in_view(dragged.choreography.tracks[1].path[-1].at) - in_view(point) + (60, 25)).max() < 3
    yield from scrub(70)
    yield from shot("5_edited")
    root = fight().hunter.rig.pose.bones["root"].head
    assert (fight().hunter.handle.location - fight().hunter.rig.matrix_world @ root).length < 0.01
    use_light_theme()
    yield from shot("6_light")
    return {"workspaces": sorted(layouts().keys() - others.keys())}


run(with_the_mouse(), 490)
