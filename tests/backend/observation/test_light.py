"""The embedded painter of version 2, against Cycles, and its dust."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from marionette_fights.backend.benchmark.painter.pictures import decibels
from marionette_fights.backend.benchmark.painter.plain_shading import best_plain
from marionette_fights.backend.errors import PackError
from marionette_fights.backend.observation.embedded import EmbeddedPainter
from marionette_fights.backend.observation.paint_job import PaintJob, RasteriserCache
from marionette_fights.backend.observation.shading.conditioning import carried, flow_between, frame_of, varied
from marionette_fights.backend.observation.shading.layers import AMBIENT, FIGHTER, NORMAL, PLAIN, SEEN, SUNLIT
from marionette_fights.backend.observation.shading.network import encoded
from marionette_fights.backend.observation.style import Models, Style, painter_digest
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.training.painter.props import random_prop
from marionette_fights.backend.training.painter.shots import Shots
from marionette_fights.backend.world.shots.camera import Camera
from marionette_fights.backend.world.shots.dust import NO_DUST, dust_on
from marionette_fights.backend.world.shots.looks import STAGE_LOOKS
from marionette_fights.backend.world.shots.scenery import Scenery
from marionette_fights.backend.world.shots.shot import Shot
from marionette_fights.backend.world.take.take import Contact
from marionette_fights.cli.blender import render
from marionette_fights.cli.demo import busiest_frames

SIZE, CPU, DESERT = (160, 112), torch.device("cpu"), STAGE_LOOKS["desert"]


@pytest.fixture(scope="module")
def shot(take):
    """One close view of the monster beside a prop, in a low sun."""
    whole = Shot.of_take(take, [60])
    view = whole.views[60]
    root, hips = view.points[0][:2]
    scenery = Scenery((random_prop(np.random.default_rng(3), np.add(root, [-2, 0, -1])),), sun=(-0.6, 0.7, 0.387))
    camera = Camera.looking(np.add(hips, [5, 2.5, 4]), (root + hips) / 2, SIZE[0] / SIZE[1])
    return whole.with_views([replace(view, camera=camera, scenery=scenery, dust=NO_DUST)])


@pytest.fixture(scope="module")
def cache():
    yield (held := RasteriserCache())
    held.release()


@pytest.fixture(scope="module")
def painted(shot, cache):
    def picture(style=None, folder=None, **changes):
        work = PaintJob(shot.with_views([replace(shot.views[0], **changes)]), [0], Style(size=SIZE, **style or {}))
        return next(EmbeddedPainter(folder or load_pack().painter_folder, CPU).paint(work, cache))[1]

    return picture


@pytest.fixture(scope="module")
def layers(shot, cache):
    return cache.shader(shot, SIZE).draw(shot.views[0], DESERT)


@pytest.fixture(scope="module")
def truth(shot):
    return render(Shots(shot, SIZE, (DESERT,), samples=16, whole_stage=True))["pictures"][0]


def test_it_comes_nearer_to_cycles_than_any_plain_shading(painted, layers, truth):
    plain = decibels(best_plain(layers[None], truth[None]), truth)
    assert plain > 28 and decibels(painted({"look": "desert"}), truth) > plain + 2
    assert decibels(painted({"look": "snow"}), truth) < 20


def test_the_baseline_finds_the_lights_of_a_plainly_shaded_picture(layers):
    planes = torch.from_numpy(layers).float()
    linear = planes[PLAIN] - 0.4 * planes[SUNLIT] * planes[SEEN] + 0.5 * planes[AMBIENT] * planes[FIGHTER]
    picture = (255 * encoded(linear)).round().byte().permute(1, 2, 0).numpy()
    assert decibels(best_plain(layers[None], picture[None]), picture + 0.01) > 50


def test_a_reference_gives_its_colours(painted, shot):
    wide = Camera.looking(np.add(shot.views[0].points[0][1], [8, 1, 6]), shot.views[0].points[0][1], SIZE[0] / SIZE[1])
    pictures = {look: painted({"look": look}, camera=wide) for look in STAGE_LOOKS}
    for look, own in pictures.items():
        borrowed = painted({"reference": own}, camera=wide)
        assert decibels(borrowed, own) > max(
            23.5, *(decibels(borrowed, pictures[other]) + 6 for other in pictures.keys() - {look})
        )
    assert painted({"reference": np.zeros((1, 1, 3), np.uint8)}).std() > 0


def test_the_last_frame_is_carried_along_with_the_camera(shot, cache, layers):
    before = shot.views[0]
    now = replace(before, camera=replace(before.camera, eye=np.add(before.camera.eye, [0.3, 0.1, -0.2])))
    old, new = (
        frame_of(layers, before, DESERT, CPU),
        frame_of(cache.shader(shot, SIZE).draw(now, DESERT), now, DESERT, CPU),
    )
    was, is_now = (torch.nn.functional.avg_pool2d(each.light[:, PLAIN], 2) for each in (old, new))
    moved = carried(was, flow_between(new, old))
    assert moved[:, 3].mean() > 0.6
    assert ((moved[:, :3] - is_now) * moved[:, 3:]).abs().mean() < 0.25 * ((was - is_now) * moved[:, 3:]).abs().mean()


def test_mirrored_cells_are_those_of_a_mirrored_stage(shot, layers):
    view, mirror = shot.views[0], np.diag([-1.0, 1, 1])
    other = layers[..., ::-1].copy()
    other[NORMAL.start] *= -1
    camera = replace(view.camera, axes=mirror @ view.camera.axes @ mirror)
    opposite = replace(view, camera=camera, scenery=Scenery(sun=tuple(mirror @ view.scenery.sun)))
    ours, wanted = frame_of(layers, view, DESERT, CPU).cells, frame_of(other, opposite, DESERT, CPU).cells
    errors = (varied(ours, [0, 1, 2], mirror=True) - wanted).abs().mean((0, 2, 3))
    # The rays that find occlusion and bounce bend one way, so those four planes are only alike.
    assert errors[:-10].max() < 1e-3 and errors[-6:].max() < 1e-3 and errors[-10:-6].max() < 0.06


def test_dust_shows_in_front_of_a_surface_and_not_behind_it(painted, shot):
    view, clear = shot.views[0], painted()
    towards = view.camera.axes[:, 2]
    front, behind = (np.r_[view.camera.eye - away * towards, 0.5, 1, 0.5][None] for away in (4, 30))
    changed = np.abs(painted(dust=front).astype(int) - clear).max(-1) > 8
    assert changed.sum() > 200 and not changed[:, :50].any() and np.array_equal(painted(dust=behind), clear)


def test_blows_and_landings_raise_dust_that_settles_and_travels_with_the_shot(play):
    fighter = {"name": "Ada", "body": "hunter", "actions": [{"frame": 1, "action": "idle"}], "start": {"at": [0, 0]}}
    take = play(frames=[1, 110], fighters=[{**fighter, "jumps": [{"frames": [20, 44], "to": [2, 0, 0]}]}])
    assert not len(dust_on(take, 10)) and not len(dust_on(take, 110)) and not len(dust_on(take, 999))
    feet, puffs = take.bodies[0].scene_points[take.row_of(50), 0], dust_on(take, 50)
    assert np.linalg.norm(puffs[:, :3] - feet, axis=1).min() < 0.7
    shot = Shot.of_take(take, [10, 50])
    arrays = shot.to_arrays()
    assert np.array_equal(Shot.from_arrays(arrays).views[50].dust, puffs)
    assert shot.views[50].to_bytes() != replace(shot.views[50], dust=NO_DUST).to_bytes()
    with pytest.raises(ValueError, match="dust"):
        Shot.from_arrays({**arrays, "dust_counts": np.array([1, 1])})

    struck = replace(take, contacts=(Contact(60.0, 0, 0, "head", (5, 2, 5), (0, 1, 0), 10.0, "hit"),))
    assert np.linalg.norm(dust_on(struck, 93)[:, :3] - (5, 2, 5), axis=1).max() < 0.6 and not len(dust_on(struck, 89))
    assert 91 in busiest_frames(struck, 1) and len(busiest_frames(struck, 1)) == 30
    assert busiest_frames(struck, 60) == range(1, 111)


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("painter.json", '{"version": 3}', "newer than this release"),
        ("painter.json", '{"version": 2, "widths": [4, 4, 99999]}', "damaged"),
        ("painter.json", '{"version": 1}', "no painter of version 1"),
        ("light.safetensors", "", "damaged"),
        ("looks/sample.json", '{"horizon": [1, 1]}', "the look .* is damaged"),
    ],
)
def test_a_damaged_painter_is_refused(painted, root, tmp_path, file, text, words):
    folder = shutil.copytree(root / "tests" / "formats" / "painter_2", tmp_path / "painter")
    (folder / file).write_text(text)
    with pytest.raises(PackError, match=words):
        painted(folder=folder)


def test_an_edited_look_makes_pictures_stale(root, tmp_path):
    folder = shutil.copytree(root / "tests" / "formats" / "painter_2", tmp_path / "painter")
    before = painter_digest(Style(), Models(), folder)
    (folder / "looks" / "sample.json").write_text("{}")
    assert painter_digest(Style(), Models(), folder) != before
