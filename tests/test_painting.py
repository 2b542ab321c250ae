import numpy as np
import pytest
import torch

from marionette_fights.backend.observation.control import control_frame
from marionette_fights.backend.observation.embedded import SIZE
from marionette_fights.backend.observation.painting import cameras_for, load_painter, paint_frames
from marionette_fights.backend.observation.raster import FIRST_BONE, GROUND, Rasteriser
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.training.shots import Shots
from marionette_fights.backend.world.camera import Camera
from marionette_fights.cli.blender import render


@pytest.fixture(scope="module")
def painter():
    return load_painter("embedded", load_pack(), torch.device("cpu"))


def rasteriser(take):
    return Rasteriser([body.skeleton for body in take.cast], take.terrain, SIZE)


def pixel_of(point, camera):
    x, y, _, w = camera.projection @ [*((point - camera.eye) @ camera.axes), 1]
    return int((1 - y / w) / 2 * SIZE[1]), int((1 + x / w) / 2 * SIZE[0])


def test_bodies_are_drawn_where_their_joints_project(take):
    camera, poses = cameras_for(take)[10], [body.scene_pose[10] for body in take.bodies]
    with rasteriser(take) as drawing:
        labels = drawing.draw(poses, camera).labels
        hips = take.bodies[0].scene_points[10, 1]
        from_below = drawing.draw(poses, Camera.looking(hips - [0.5, 9, 0], hips, 16 / 9)).labels
    for body, played in enumerate(take.bodies):
        assert 0 <= int(labels[pixel_of(played.scene_points[10, 3], camera)]) - FIRST_BONE[body] < 54
    assert (from_below == GROUND).mean() > 0.995, "the ground hides what is behind it"


def test_the_follow_camera_keeps_both_bodies_in_view_and_stays_above_the_ground(take):
    for row, camera in enumerate(cameras_for(take)):
        assert camera.eye[1] > take.terrain.ground(camera.eye, camera.eye[1]).height + 0.3
        for played in take.bodies:
            y, x = pixel_of(played.scene_points[row, 1], camera)
            assert 0 < x < SIZE[0] and 0 < y < SIZE[1]


def test_the_shipped_painter_resembles_blenders_render_of_an_unseen_fight(take, painter):
    frames, cameras = [60, 130], cameras_for(take)
    truth = render(Shots(take, frames, [cameras[take.row_of(frame)] for frame in frames], SIZE)).astype(float)
    painted = np.array(list(paint_frames(painter, take, frames)))
    decibels = [10 * np.log10(255**2 / ((each - truth) ** 2).mean()) for each in (painted, painted[::-1])]
    assert decibels[0] > 27 and decibels[0] > decibels[1] + 5


def test_painting_repeats_for_a_seed_and_depends_on_the_noise(take, painter):
    with rasteriser(take) as drawing:
        control = control_frame(drawing, take, 50, cameras_for(take)[39])[:101, 130:281]
    pictures = [painter.paint(control, seed) for seed in (1, 1, 2)]
    assert pictures[0].shape == (101, 151, 3)
    assert np.array_equal(pictures[0], pictures[1]) and not np.array_equal(pictures[0], pictures[2])
