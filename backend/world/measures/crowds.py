"""The measures of a battle, on scene frames. Their cost grows with the number of extras, and not with its square."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..body.skeleton import HIPS
from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.neighbours import near_pairs
from ..geometry.rotations import length
from ..take.extras import Extra, scene_steps
from ..take.take import Take
from ..terrain.terrain import Terrain
from .depths import signed_depth
from .skin import ground_distance
from .slide import sole_speeds
from .surface import Motion

INSIDE = 0.05  # metres of one trunk in another, from which they overlap
UNDER = 0.02  # metres of a body under the ground
_TRUNK_BALLS = 12
_EVERY = 4  # frames, on which the ground is looked at


@dataclass(frozen=True)
class ExtraSamples:
    """Of one extra."""

    slid: float  # the sum of its soles' speeds by their weights, in metres a second
    stood: float  # the sum of those weights
    under_ground: float  # the share of its frames
    nearest_avoided: float  # metres from any joint to the edge of what it avoids; negative inside that
    has_fought: bool  # it has struck a blow, or taken one
    is_dead: bool
    trunk: Array  # (F, _TRUNK_BALLS, 3) the thickest joints of its torso, from a point that all extras share
    trunk_radii: Array


def crowd_measures(take: Take) -> dict[str, dict[str, float]]:
    """By the crowd's name, and then by the measure's."""
    extras, steps, terrain = take.extras, scene_steps(take.choreography), take.terrain.still
    samples = [_samples_of(take, extra, steps, terrain) for extra in extras]
    overlapping = overlapping_frames(samples) if extras else np.zeros((0, 0))
    measures = {}
    for crowd in take.choreography.crowds:
        places = [extra.place for extra in extras if extra.crowd is crowd]
        own = [samples[place] for place in places]
        if own:
            measures[crowd.name] = {
                "extras": len(own),
                "fought": float(np.mean([each.has_fought for each in own])),
                "dead": float(np.mean([each.is_dead for each in own])),
                "in_avoid": sum(each.nearest_avoided < 0 for each in own),
                "slide": sum(each.slid for each in own) / max(sum(each.stood for each in own), 1e-9),
                "overlapping_frames": float(np.mean(overlapping[:, places])),
                "penetrating_frames_2cm": float(np.mean([each.under_ground for each in own])),
            }
    return measures


def motion_of(take: Take, extra: Extra, steps: Array) -> Motion:
    poses = extra.poses(steps)
    return Motion(extra.skeleton, poses.points, poses.pose(), take.choreography.fps)


def overlapping_frames(samples: Sequence[ExtraSamples]) -> Array:
    """(F, N) whether each extra's trunk is INSIDE another's."""
    radii = np.array([each.trunk_radii for each in samples])
    overlapping = np.zeros((len(samples[0].trunk), len(samples)), bool)
    for row in range(len(overlapping)):
        balls = np.array([each.trunk[row] for each in samples])
        middles = balls.mean(1)
        extents = (length(balls - middles[:, None])[..., 0] + radii).max(1)
        ours, theirs = near_pairs(middles, middles, 2 * extents.max())
        is_near = (ours < theirs) & (length(middles[ours] - middles[theirs])[:, 0] < extents[ours] + extents[theirs])
        ours, theirs = ours[is_near], theirs[is_near]
        distances = length(balls[ours, :, None] - balls[theirs, None])[..., 0]
        is_inside = (radii[ours, :, None] + radii[theirs, None] - distances > INSIDE).any((1, 2))
        overlapping[row, ours[is_inside]] = overlapping[row, theirs[is_inside]] = True
    return overlapping


def blow_gaps(take: Take) -> Array:
    """Metres between the striking part's surface and its target's, for each blow; negative if it is inside."""
    extras, gaps = take.extras, []
    for blow in take.battle.blows if take.battle else ():
        by, on = (motion_of(take, extras[blow[side]], np.array([blow["step"]])) for side in ("by", "on"))
        striking = np.array([by.skeleton.capsule_starts[blow["with"]], blow["with"]])
        gaps.append(-signed_depth(by, striking, on, np.arange(HIPS, len(on.skeleton.names))))
    return np.array(gaps)


def _samples_of(take: Take, extra: Extra, steps: Array, terrain: Terrain) -> ExtraSamples:
    """A dead extra's feet count for no slide, since lying still they would only thin out that of the living."""
    battle, motion = extra.battle, motion_of(take, extra, steps)
    deaths = [action.id for action in extra.body.actions.with_role("death", "fall")]
    is_dead = np.isin(
        battle.actions[np.minimum(np.ceil(steps).astype(int), len(battle.actions) - 1), extra.place], deaths
    )
    speeds, weights = sole_speeds(motion[: int((~is_dead).sum())], terrain)
    plan = axes.to_blender(motion.points[:, motion.skeleton.flesh])[..., :2]
    nearest = [length(plan - each.at[:2]).min() - each.radius for each in extra.crowd.avoid]
    blows = battle.blows[battle.blows["step"] <= steps[-1]]
    torso = motion.skeleton.torso
    trunk = np.resize(torso[np.argsort(-motion.skeleton.radii[torso], kind="stable")], _TRUNK_BALLS)
    return ExtraSamples(
        slid=float((speeds * weights).sum()),
        stood=float(weights.sum()),
        under_ground=float(np.mean(ground_distance(motion[::_EVERY], terrain) < -UNDER)),
        nearest_avoided=float(min(nearest, default=np.inf)),
        has_fought=bool(((blows["by"] == extra.place) | (blows["on"] == extra.place)).any()),
        is_dead=bool(is_dead[-1]),
        trunk=(motion.points[:, trunk] - battle.roots[0, 0]).astype(np.float32),
        trunk_radii=motion.skeleton.radii[trunk],
    )
