"""What the follow camera sees, judged by Blender's own ray casting."""

import bpy  # noqa: F401  (mathutils can only be imported after it)
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from marionette_fights.backend.world.shots.follow_camera import follow_cameras
from marionette_fights.backend.world.shots.shot import following
from marionette_fights.backend.world.terrain.formats.loading import load_terrain
from marionette_fights.backend.world.terrain.sight import Sight
from marionette_fights.backend.world.terrain.source import TerrainSource
from marionette_fights.backend.world.terrain.terrain import Terrain

STARTS = {"under a roof": ([8, -19], [15, -19]), "beside walls": ([30, 20, -2], [30, 28, -2])}


def tree_of(vertices, triangles):
    return BVHTree.FromPolygons(vertices.tolist(), triangles.tolist())


def is_blocked(tree, start, end):
    return tree.ray_cast(start, end - start, np.linalg.norm(end - start))[0] is not None


def in_frame(camera, point):
    clip = camera.projection @ [*((point - camera.eye) @ camera.axes), 1]
    return bool((np.abs(clip[:3]) < clip[3]).all())


def in_view(take, cameras, wanted=None):
    """On each frame, whether every wanted fighter's chest is in the picture with no terrain before it."""
    tree = tree_of(take.terrain.vertices, take.terrain.triangles)
    chests = [
        own.scene_points[:, body.skeleton.names.index("chest")]
        for own, body in zip(take.bodies, take.cast, strict=True)
    ]
    seen = np.array(
        [
            [in_frame(camera, chest) and not is_blocked(tree, camera.eye, chest) for chest in now]
            for camera, *now in zip(cameras, *chests, strict=True)
        ]
    )
    return (seen if wanted is None else seen | ~wanted).all(1)


@pytest.mark.parametrize("place", STARTS)
def test_nothing_hides_a_fighter_in_a_built_level(play, shared, place):
    terrain = load_terrain(TerrainSource("recast_nav_test.obj"), shared("terrain/recast_nav_test.obj").parent)
    hunter, monster = ({"start": {"at": at}} for at in STARTS[place])
    take = play(terrain, frames=[1, 360], fps=24, hunter=hunter, monster=monster)
    cameras = following(take)
    assert in_view(take, cameras).mean() >= 0.99
    ahead = np.array([camera.axes[:, 2] for camera in cameras])
    assert np.degrees(np.linalg.norm(np.diff(ahead, axis=0), axis=1)).max() * 24 < 90


@pytest.mark.parametrize("place", STARTS)
def test_whoever_trades_blows_in_a_group_is_in_view(play, shared, place):
    terrain = load_terrain(TerrainSource("recast_nav_test.obj"), shared("terrain/recast_nav_test.obj").parent)
    fighters = [
        {
            "name": f"{body} {aside}",
            "body": body,
            "team": team,
            "start": {"at": [STARTS[place][team][0] + aside, *STARTS[place][team][1:]]},
        }
        for body, team, aside in (
            ("hunter", 0, 0),
            ("hunter", 0, 2),
            ("monster", 1, 0),
            ("raptor", 1, 3),
            ("wolf", 1, -3),
        )
    ]
    take = play(terrain, frames=[1, 480], fps=24, fighters=fighters)
    cameras, trading = following(take), np.zeros((480, 5), bool)
    for contact in take.contacts:
        row = round(contact.step * 24 / 20)
        trading[max(row - 24, 0) : row + 24, [contact.by, contact.on]] = True
    assert trading.any(1).mean() > 0.2 and in_view(take, cameras, trading)[trading.any(1)].mean() >= 0.99


def test_it_moves_in_on_an_exchange_and_out_again():
    points, engaged = standing((0, 0), (0, 2), (25, 9), frames=400), np.zeros((400, 3), bool)
    engaged[180:220, :2] = True
    cameras = follow_cameras(points, Terrain.flat(), 24, 16 / 9, (0, 1, 1), engaged=engaged)
    assert all(in_frame(cameras[row], each[0, 1]) for row in (0, -1) for each in points)
    assert all(in_frame(camera, each[0, 1]) for camera in cameras[180:220] for each in points[:2])
    assert np.linalg.norm(cameras[200].eye) < 0.5 * np.linalg.norm(cameras[0].eye)


def standing(*places, frames=48):
    return tuple(np.tile([(x, 0, z), (x, 1, z), (x, 1.8, z)], (frames, 1, 1)).astype(float) for x, z in places)


def test_it_goes_round_a_pillar_without_crossing_the_line():
    points = standing((0, 0), (0, 4))
    x, _, z = (follow_cameras(points, Terrain.flat(), 24, 16 / 9)[0].eye + np.array([0, 0, 2])) / 2
    floor = [(-50, 0, -50), (-50, 0, 99), (99, 0, -50)]
    vertices = np.array([*floor, (x, 0, z - 1.6), (x, 0, z + 1.6), (x, 90, z)], float)
    terrain = Terrain(vertices, np.arange(6).reshape(2, 3))
    tree = tree_of(terrain.vertices, terrain.triangles)
    for camera in follow_cameras(points, terrain, 24, 16 / 9):
        assert camera.eye[0] * x > 0 and not any(is_blocked(tree, camera.eye, each[0, 1]) for each in points)


@pytest.mark.parametrize("aspect", [16 / 9, 9 / 16])
@pytest.mark.parametrize("count", [1, 2, 6])
def test_it_frames_any_number_of_fighters(count, aspect):
    points = standing(*np.random.default_rng(count).uniform(-12, 12, (count, 2)))
    camera = follow_cameras(points, Terrain.flat(), 24, aspect)[20]
    assert all(in_frame(camera, point) for each in points for point in each[0])


def test_sight_lines_agree_with_blenders_rays():
    random = np.random.default_rng(0)
    corners = random.uniform(-8, 8, (150, 1, 3)) + random.normal(size=(150, 3, 3)) * random.uniform(0.1, 2, (150, 1, 1))
    starts, ends = random.uniform(-10, 10, (2, 1200, 3))
    tree = tree_of(corners.reshape(-1, 3), np.arange(450).reshape(-1, 3))
    wanted = [is_blocked(tree, start, end) for start, end in zip(starts, ends, strict=True)]
    assert Sight(corners).blocked(starts, ends).tolist() == wanted and 0.1 < np.mean(wanted) < 0.9
