"""Cameras, control frames and the embedded painter with any fighters."""

import numpy as np
import pytest
import torch

from marionette_fights.backend.observation.control import control_frame
from marionette_fights.backend.observation.labels import StandIns, first_labels
from marionette_fights.backend.observation.raster import FIRST_BONE, Rasteriser
from marionette_fights.backend.observation.style import EMBEDDED, Style
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.painting.painters import load_painter, paint_frames
from marionette_fights.backend.world.shots.shot import Shot, following

SIZE = (384, 216)


@pytest.mark.parametrize("shoulder", [False, True])
def test_a_fighter_alone_is_in_the_frame(play, shoulder):
    take = play(frames=[1, 10], fighters=[{"body": "hunter"}])
    camera = following(take, shoulder=shoulder)[-1]
    x, y, _, w = camera.projection @ [*((take.bodies[0].scene_points[-1, 1] - camera.eye) @ camera.axes), 1]
    assert max(abs(x), abs(y)) < w


def test_every_fighter_is_seen_with_a_mask_of_its_own(brawl):
    shot = Shot.from_arrays(Shot.of_take(brawl, [2]).to_arrays())
    with Rasteriser(shot.skeletons, shot.terrain, SIZE) as drawing:
        labels = drawing.draw(shot.views[2]).labels
        mask, solid = (control_frame(drawing, shot, 2, name) for name in ("mask", "solid"))
    fighters = np.searchsorted(first_labels(shot.skeletons), labels, side="right") - 1
    expected = [(255, 0, 0), (0, 255, 0), (240, 0, 0), (0, 240, 0), (225, 0, 0)]
    for place, colour in enumerate(expected):
        flesh = (fighters == place) & (mask[..., 2] == 0)
        assert flesh.sum() > 20 and (mask[flesh] == colour).all()
        assert ((solid[flesh, 1] >= 195) == bool(colour[1])).all()


def test_the_painter_is_shown_any_fighter_as_one_that_it_knows(brawl, cast):
    skeletons = [body.skeleton for body in brawl.cast]
    stand_ins, firsts = StandIns.of(skeletons, cast), first_labels(skeletons)
    rex = slice(firsts[2], firsts[2] + 54)
    assert np.array_equal(stand_ins.labels[rex], FIRST_BONE[0] + np.arange(54))
    assert np.allclose(
        skeletons[2].rest * stand_ins.scales[rex] + stand_ins.shifts[rex], cast[0].skeleton.rest, atol=1e-5
    )
    painter = load_painter(EMBEDDED, load_pack(), torch.device("cpu"))
    *_, picture = paint_frames(painter, brawl, [1, 2], style=Style(look="snow", size=SIZE))
    [mask] = paint_frames(load_painter("mask", load_pack(), None), brawl, [2], style=Style("mask", size=SIZE))
    for channel, value, hue in ((0, 255, 2), (0, 240, 2), (0, 225, 2), (1, 255, 0), (1, 240, 0)):
        colour = picture[mask[..., channel] == value].mean(0)
        assert colour.argmax() == hue and colour.mean() < 0.8 * picture[-1].mean()  # blue hide or red cloth, on snow
