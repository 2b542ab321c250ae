"""Control frames and the embedded painter."""

from dataclasses import replace

import av
import numpy as np
import pytest
import torch
from PIL import Image

from marionette_fights.backend.observation.conditioning import carried
from marionette_fights.backend.observation.control import control_frame
from marionette_fights.backend.observation.embedded_network import SIZE
from marionette_fights.backend.observation.paint_job import PaintJob
from marionette_fights.backend.observation.raster import GROUND, Rasteriser
from marionette_fights.backend.observation.sheet import shade
from marionette_fights.backend.observation.style import Style
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.painting import sequences
from marionette_fights.backend.painting.painters import load_painter, paint
from marionette_fights.backend.world.shots.camera import Camera
from marionette_fights.backend.world.shots.shot import Shot, following
from marionette_fights.backend.world.take.take import save_take
from marionette_fights.backend.world.terrain.terrain import Terrain

SMALL = (96, 54)


@pytest.fixture(scope="module")
def painter():
    return load_painter("embedded", load_pack(), torch.device("cpu"))


@pytest.fixture(scope="module")
def shot(take):
    return Shot.of_take(take)


@pytest.fixture
def stored(take, tmp_path):
    save_take(take, tmp_path / "take.npz")
    return tmp_path / "take.npz"


def pixel_of(point, camera):
    x, y, _, w = camera.projection @ [*((point - camera.eye) @ camera.axes), 1]
    return int((1 - y / w) / 2 * SIZE[1]), int((1 + x / w) / 2 * SIZE[0])


def test_the_encodings_hold_height_id_and_depth_and_the_ground_hides_what_is_behind_it(shot):
    view = shot.views[21]
    hips, chest = view.points[0][[1, 4]]
    with Rasteriser(shot.skeletons, shot.terrain, SIZE) as drawing:
        bones, solid, depth = (control_frame(drawing, shot, 21, name) for name in ("bones", "solid", "depth"))
        from_below = drawing.draw(replace(view, camera=Camera.looking(hips - [0.5, 9, 0], hips, 16 / 9))).labels
    at, away = pixel_of(chest, view.camera), (view.camera.eye - chest) @ view.camera.axes[:, 2]
    assert 105 <= solid[at][1] < 195 and abs(solid[at][0] - 51 * (chest[1] - view.camera.eye[1] + 60) / 90) < 1.5
    assert abs(solid[at][2] - 255 * (1 - (away - 5) / 75)) < 4 and 100 < depth[at][0] < 170
    assert (bones[-1, 0, 0] > 127 and bones[-1, 0, 1] == 0) and depth[-1, 0, 0] > depth[SIZE[1] // 3, 0, 0]
    assert 61 in solid[..., 1] and (solid[..., 1] >= 195).any()
    assert 0 < (bones[..., 1] > 0).sum() < 0.6 * (solid[..., 1] > 0).sum()
    assert (from_below == GROUND).mean() > 0.995


def test_the_mask_parts_the_fighters_and_normals_are_the_cameras(shot):
    flat = replace(shot, terrain=Terrain.flat())
    with Rasteriser(flat.skeletons, flat.terrain, SIZE) as drawing:
        ids, mask, normal = (control_frame(drawing, flat, 21, name) for name in ("solid", "mask", "normal"))
    wanted = np.stack([(ids[..., 1] >= 105) & (ids[..., 1] < 195), ids[..., 1] >= 195, ids[..., 1] == 61], -1)
    assert np.array_equal(mask, 255 * wanted) and wanted.any((0, 1)).all()
    assert normal[-1, 0] / 127.5 - 1 == pytest.approx(flat.views[21].camera.axes[1], abs=0.01)


def test_the_last_picture_is_carried_to_where_its_surfaces_have_gone(shot):
    before, now = shot.views[40], shot.views[44]
    with Rasteriser(shot.skeletons, shot.terrain, SIZE) as drawing:
        seen = [drawing.draw(view) for view in (before, now)]
    old, new = shade(seen[0], before.camera), shade(seen[1], now.camera).astype(int)
    moved = carried(shot, seen[1], now, before, seen[0].labels, old)
    known = moved[..., 3] > 0
    assert known.mean() > 0.85 and np.abs(moved[..., :3] - new)[known].mean() < 0.4 * np.abs(old - new).mean()


def test_the_follow_camera_keeps_both_bodies_in_view_and_stays_above_the_ground(take):
    for row, camera in enumerate(following(take)):
        assert camera.eye[1] > take.terrain.ground(camera.eye, camera.eye[1]).height + 0.3
        for played in take.bodies:
            y, x = pixel_of(played.scene_points[row, 1], camera)
            assert 0 < x < SIZE[0] and 0 < y < SIZE[1]


def test_a_frame_depends_on_its_seed_and_on_the_frame_before_until_a_restart(shot, painter):
    def picture(frame, first, seed=0):
        part = replace(shot, views={each: shot.views[each] for each in range(first, frame + 1)})
        return dict(paint(painter, PaintJob(part, [frame], Style(seed=seed, size=(151, 101)))))[frame]

    assert picture(26, 24).shape == (101, 151, 3) and np.array_equal(picture(26, 24), picture(26, 15))
    assert not np.array_equal(picture(26, 24), picture(26, 26))
    assert not np.array_equal(picture(26, 26), picture(26, 26, seed=1))
    assert np.array_equal(picture(24, 20), picture(24, 24))


def test_slices_and_resumed_runs_equal_an_uninterrupted_run(marionette, stored, tmp_path, monkeypatch):
    def run(output, frames, *more):
        return marionette("paint", stored, "-o", tmp_path / output, "--frames", frames, "--size", "96x54", *more)[0]

    def files(folder):
        return {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}

    def decoded(name):
        with av.open(tmp_path / name) as movie:
            return np.array([frame.to_ndarray(format="rgb24") for frame in movie.decode()], float)

    assert run("whole", "11-30") == run("farm", "19-30") == run("farm", "11-18") == run("whole.mp4", "11-30") == 0
    assert files("whole") == files("farm") and len(files("whole")) == 20
    write, written, resumed = sequences.write_png, [], {}

    def interrupted(path, *rest):
        written.append(path.name)
        if len(written) == 7:
            raise KeyboardInterrupt
        write(path, *rest)
        resumed[path.name] = path.read_bytes()

    monkeypatch.setattr(sequences, "write_png", interrupted)
    assert run("resumed.mp4", "11-30") != 0 and not (tmp_path / "resumed.mp4").exists()
    assert run("resumed.mp4", "11-30") == 0 and len(written) == 21 and not list(tmp_path.glob("*.work"))
    assert resumed == files("whole")
    assert np.abs(decoded("resumed.mp4") - decoded("whole.mp4")).mean((1, 2, 3)).max() < 1, "the encoder is not ours"
    assert run("farm", "11-12", "--look", "snow") == 0 and len(written) == 23, "other settings paint them again"


def test_a_control_video_keeps_every_id(marionette, stored, tmp_path):
    for output in ("frames", "control.mp4"):
        options = ("--painter", "solid", "--frames", "20-22", "--size", "101x151")
        assert marionette("paint", stored, "-o", tmp_path / output, *options)[0] == 0
    with av.open(tmp_path / "control.mp4") as movie:
        decoded = [frame.to_ndarray(format="rgb24") for frame in movie.decode()]
    assert np.array_equal(decoded, [np.array(Image.open(path)) for path in sorted((tmp_path / "frames").iterdir())])


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--look=snw", "did you mean 'snow'"),
        ("--size=3x9", "from 16"),
        ("--size=big", "such as"),
        ("--reference=.", "cannot read the picture"),
    ],
)
def test_bad_settings_are_refused(marionette, stored, tmp_path, option, words):
    status, _, errors = marionette("paint", stored, "-o", tmp_path / "a.mp4", option)
    assert status == 2 and words in errors and list(tmp_path.iterdir()) == [stored]
