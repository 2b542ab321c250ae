"""Users' characters and props in a shot: how they travel, and what each painter makes of them."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from marionette_fights.backend.archives import pack_arrays, unpack_arrays
from marionette_fights.backend.observation.control import control_frame
from marionette_fights.backend.observation.paint_job import PaintJob
from marionette_fights.backend.observation.raster import Rasteriser
from marionette_fights.backend.observation.style import Style
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.painting.painters import load_painter, paint
from marionette_fights.backend.world.body.body_mesh import build_mesh, placed
from marionette_fights.backend.world.shots.dust import NO_DUST
from marionette_fights.backend.world.shots.scenery import Faces, Mesh, SceneObject, Scenery
from marionette_fights.backend.world.shots.shot import Shot

SIZE, FRAME = (192, 108), 60


def figure(shot, view, colour, shift=0.0, **options):
    """The generated monster, as if it were a user's mesh."""
    mesh = build_mesh(shot.skeletons[0])
    vertices = placed(shot.skeletons[0], mesh, view.points[0], view.turns[0])[0].astype(np.float32)
    smooth, white = np.ones(len(mesh.triangles), bool), np.full((1, 1, 4), 255, np.uint8)
    faces = Faces(mesh.triangles, smooth, np.zeros((1, 1, 2)), np.array([[colour]]), white)
    return SceneObject(Mesh(vertices, (faces,)), np.c_[np.eye(3), np.zeros(3) + shift][None], **options)


@pytest.fixture(scope="module")
def shots(take):
    bare = Shot.of_take(take, [FRAME])
    view = bare.views[FRAME] = replace(bare.views[FRAME], dust=NO_DUST)
    scenery = Scenery((figure(bare, view, (0.8, 0.0, 0.8), owner=0),), replaced=(0,))
    return bare, replace(bare, views={FRAME: replace(view, scenery=scenery)})


@pytest.fixture(scope="module")
def rasteriser(shots):
    with Rasteriser(shots[0].skeletons, shots[0].terrain, SIZE) as rasteriser:
        yield rasteriser


def test_a_character_gives_the_control_frames_of_a_body_of_its_shape(shots, rasteriser):
    for encoding, tolerance, share in (("bones", 0, 1), ("mask", 0, 0.999), ("depth", 1, 0.999), ("normal", 12, 0.99)):
        bare, dressed = (control_frame(rasteriser, shot, FRAME, encoding).astype(int) for shot in shots)
        assert (np.abs(bare - dressed).max(-1) <= tolerance).mean() >= share, encoding
    bare, dressed = (rasteriser.draw(shot.views[FRAME]) for shot in shots)
    assert dressed.is_scenery.sum() > 200 and np.allclose(dressed.colours[dressed.is_scenery], (0.8, 0, 0.8))
    assert (bare.labels == dressed.labels)[dressed.is_scenery].mean() > 0.6
    assert np.abs(bare.cover - dressed.cover).sum() < 0.25 * bare.cover.sum()


def test_a_prop_hides_what_is_behind_it_and_casts_a_shadow(shots, rasteriser):
    bare, view = shots[0], shots[0].views[FRAME]
    prop = figure(bare, view, (0.1, 0.2, 0.3), 0.3 * (view.camera.eye - view.points[0][0]) * [1, 0.6, 1])
    before, after = (rasteriser.draw(each) for each in (view, replace(view, scenery=Scenery((prop,)))))
    assert after.is_scenery.any() and (after.labels[after.is_scenery] == 1).all()
    assert (after.labels > 1).sum() < (before.labels > 1).sum()
    assert (after.cover - before.cover)[~after.is_scenery].sum() > 20


def test_a_magenta_character_stays_magenta(shots, rasteriser):
    painter, on = load_painter("embedded", load_pack(), torch.device("cpu")), rasteriser.draw(shots[1].views[FRAME])
    [(_, picture)] = paint(painter, PaintJob(shots[1], [FRAME], Style(size=SIZE)))
    inside = np.lib.stride_tricks.sliding_window_view(np.pad(on.is_scenery, 1), (3, 3)).all((2, 3))  # edges are blended
    red, green, blue = picture[inside].T.astype(float)
    assert 0.8 < red.mean() / blue.mean() < 1.25 and red.mean() > 80 and red.std() > 10
    assert (green < 0.5 * np.minimum(red, blue)).all()  # only its gloss has any, as in Cycles


def test_it_travels_whole_and_what_frames_share_is_sent_once(shots):
    view = shots[1].views[FRAME]
    arrays = shots[1].with_views([view, shots[0].views[FRAME], view]).to_arrays()
    again = Shot.from_arrays(unpack_arrays(pack_arrays(arrays)))
    assert [each.scenery.to_bytes() for each in again.views.values()] == [key := view.scenery.to_bytes(), b"", key]
    assert key and len(arrays) == len(shots[1].to_arrays()) and "scenery" not in shots[0].to_arrays()


@pytest.mark.parametrize(
    "damage",
    [
        lambda arrays, described: arrays.update(scenery_0=arrays["scenery_0"] + 10**6),
        lambda arrays, described: arrays.update(scenery_0=-arrays["scenery_0"]),
        lambda arrays, described: arrays.update(scenery_4=np.zeros((2, 2, 3), np.uint8)),
        lambda arrays, described: arrays.update(scenery_places=np.zeros((0, 3, 4))),
        lambda arrays, described: described["frames"][0].update(objects=[[0, 1, 2, False, False]]),
        lambda arrays, described: described["frames"][0].update(objects=[[7, 1, 0, False, False]]),
        lambda arrays, described: described["frames"].clear(),
    ],
)
def test_arrays_that_do_not_fit_are_refused(shots, damage):
    arrays = shots[1].to_arrays()
    damage(arrays, described := json.loads(arrays["scenery"]))
    with pytest.raises((KeyError, TypeError, ValueError)):
        Shot.from_arrays({**arrays, "scenery": json.dumps(described)})
