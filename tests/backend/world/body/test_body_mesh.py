"""The generated skin is smooth, and stays on the cones that the solver clears and the measures see."""

import numpy as np
import pytest

from marionette_fights.backend.world.body.body_mesh import build_mesh, skin
from marionette_fights.backend.world.geometry.rotations import unit
from marionette_fights.backend.world.measures.surface import Motion

BODIES = {"wolf": 0, "hunter": 1, "monster": 2, "raptor": 4}  # in the brawl


def outside_cones(surface, vertices):
    """Metres from each vertex to the nearest of many balls along the cones; negative inside."""
    shares, cones = np.linspace(0, 1, 25)[:, None], surface.cones
    nearest = np.full(len(vertices), np.inf)
    for (start, end), turn, radii, squash in zip(
        surface.ends[0], surface.turns[0], cones.radii, cones.squash, strict=True
    ):
        own, centres = (each @ turn / squash for each in (vertices - start, shares * (end - start)))
        squares = (own**2).sum(1) - 2 * centres @ own.T + (centres**2).sum(1)[:, None]
        gaps = np.sqrt(np.abs(squares)) - (radii[0] + shares * (radii[1] - radii[0]))
        nearest = np.minimum(nearest, gaps.min(0))
    return nearest


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_a_fighting_body_keeps_to_its_cones(brawl, body):
    motion = Motion.of(brawl, body)
    mesh, size = build_mesh(motion.skeleton), brawl.cast[body].scale
    directions = unit(np.random.default_rng(0).normal(size=(300, 3)))
    for row in range(0, len(motion.points), 22):
        surface, vertices = motion.surface(slice(row, row + 1)), skin(motion.skeleton, mesh, motion.pose[row])[0]
        assert outside_cones(surface, vertices).max() < 0.02 * size
        balls = surface.outermost(0, np.arange(len(surface.cones.joints))[:, None], directions[None])
        reach = surface.ends[0] @ directions.T + surface.cones.radii[..., None] * (balls * directions).sum(-1)[:, None]
        assert (vertices @ directions.T).max(0) == pytest.approx(reach.max((0, 1)), abs=0.02 * size)


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_one_closed_surface_runs_over_each_knee_and_the_feet_are_rigid(brawl, body):
    skeleton = brawl.cast[body].skeleton
    mesh = build_mesh(skeleton)
    bones, weights = mesh.influences
    edges = {tuple(edge) for edge in mesh.triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2).tolist()}
    assert all((b, a) in edges for a, b in edges) and np.allclose(weights.sum(1), 1)
    joined = {(mesh.joints[a], mesh.joints[b]) for a, b in edges}
    for leg in skeleton.legs:
        knee = np.isin(bones, (leg.upper, leg.middle)).all(1)
        assert (leg.upper, leg.middle) in joined and len(set(weights[knee, 1])) > 3
        assert not weights[(bones == leg.foot).any(1), 1].any()
