"""Plants a troop's feet. A planted foot rolls on the spot, and one that is left too far behind takes a step."""

import numpy as np

from ...body.skeleton import Skeleton
from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, UP, angle_of, clamp, length, rotate, transposed, wrap, yaw_matrix
from ...terrain.terrain import Terrain
from .posing import Balls, Figures, surface_balls

_STEP_LIFTS = np.array([0.0, 0.06, 0.09, 0.06])  # of a step that PoseGPT does not take, by the steps that it has left
_CATCHING_UP = 0.55  # of the way back to PoseGPT's foot, that a foot in the air has left after a step
_TWISTED = 0.8  # radians between a planted foot and PoseGPT's
_EXTENSION = 0.985  # of a leg's full length
_RISING = 0.75  # of a crouch, that is left after a step
# In leg lengths:
_STRAINED = 0.2  # between a planted foot and PoseGPT's, from which it steps if the others are down
_OVERSTRAINED = 0.45  # and whatever they do
_TOUCHING = 0.02  # over the ground, where a foot that hardly moves counts as down
_STILL = 0.015  # a step
_AIRBORNE = 0.12  # over the ground, where none does
_CLEARANCES = (0.05, 0.11)  # of a foot that swings at these speeds, a step:
_SWING_SPEEDS = (0.0, 0.2)
_SAME_HEIGHT = 0.004  # for two balls of a sole that both bear weight
_DEEPEST_CROUCH = 0.2
_LEDGE = 0.5  # between the ground under a foot and under the root, beyond which the root's counts


class Footing:
    """Its arrays are (K, legs, ...), in the world."""

    def __init__(self, skeleton: Skeleton, count: int) -> None:
        self._skeleton = skeleton
        self._soles = _soles(skeleton)
        self._feet = [leg.foot for leg in skeleton.legs]
        shape = count, len(skeleton.legs)
        self.planted = np.zeros(shape, bool)
        self._steps_left = np.zeros(shape, int)
        self._shifts = np.zeros((*shape, 3))  # from PoseGPT's foot
        self._twists = np.zeros(shape)
        self._crouches = np.zeros(count)  # metres
        self._posed_ankles = np.zeros((*shape, 3))  # these four are of the last step
        self._centres = np.zeros((*shape, len(self._soles.joints) // shape[1], 3))
        self._turns = np.tile(np.eye(3), (*shape, 1, 1))
        self._headings = np.zeros(shape)

    def plant(self, figures: Figures, contacts: Array, is_standing: Array, terrain: Terrain) -> None:
        """Change the figures' legs. `contacts` are PoseGPT's. The feet of one that is not standing are let go."""
        skeleton, posture = self._skeleton, figures.posture
        legs = (skeleton.leg_length * figures.sizes)[:, None]
        points = posture.points
        ankles = figures.in_world(points[:, skeleton.leg_joints[2]])
        balls = figures.centres(self._soles, points).reshape(self._centres.shape) - ankles[:, :, None]
        radii = figures.sizes[:, None, None] * self._soles.radii.reshape(self._centres.shape[1:3])
        turns = posture.turns[:, self._feet]
        headings = angle_of(-turns[..., 2, 0], turns[..., 0, 0])  # read from the side, which does not tip in a roll

        heights = self._heights(figures, terrain, ankles[:, :, None] + balls, radii).min(2) / legs
        speeds = length(ankles - self._posed_ankles)[..., 0] / legs
        is_down = ((contacts > 0.5) & (heights < _AIRBORNE)) | ((heights < _TOUCHING) & (speeds < _STILL))
        self._posed_ankles = ankles
        self._take_steps(is_down & is_standing[:, None], legs)
        stays = self.planted & is_down & is_standing[:, None] & (self._steps_left == 0)
        self.planted = is_down & is_standing[:, None] & (self._steps_left == 0)

        self._twists = np.where(stays, wrap(self._headings - headings), _CATCHING_UP * self._twists)
        twists = yaw_matrix(self._twists)
        balls, turns = rotate(twists[:, :, None], balls), twists @ turns
        rolled = self._rolled_to(balls, radii, turns, legs)
        self._shifts = np.where(stays[..., None], (rolled - ankles) * LEVEL, _CATCHING_UP * self._shifts)
        goals = ankles + self._shifts
        heights = self._heights(figures, terrain, goals[:, :, None] + balls, radii).min(2)
        lifts = np.maximum(_STEP_LIFTS[self._steps_left], np.interp(speeds, _SWING_SPEEDS, _CLEARANCES)) * legs
        goals[..., 1] += np.where(self.planted, -heights, np.maximum(lifts - heights, 0.0) * is_standing[:, None])

        for leg, foot in enumerate(skeleton.legs):
            below = skeleton.subtrees[foot.end]
            posture.turns[:, below] = twists[:, leg, None] @ posture.turns[:, below]
        self._reach(figures, points, goals)
        self._centres = goals[:, :, None] + balls
        self._turns = turns
        self._headings = headings + self._twists

    def _heights(self, figures: Figures, terrain: Terrain, centres: Array, radii: Array) -> Array:
        """Metres (K, legs, B) from the ground up to the balls of the soles."""
        floors = figures.roots[:, 1, None, None]
        ground = terrain.ground(centres, floors)
        is_near = np.abs(ground.height - floors) < _LEDGE * self._skeleton.leg_length
        return centres[..., 1] - np.where(is_near, ground.height + radii / ground.normal[..., 1], floors + radii)

    def _take_steps(self, is_down: Array, legs: Array) -> None:
        """Count down the steps that are being taken, and begin one with each foot that must."""
        self._steps_left = np.maximum(self._steps_left - 1, 0)
        strains = length(self._shifts)[..., 0] / legs + _STRAINED * (np.abs(self._twists) / _TWISTED) ** 2
        strains *= self.planted & is_down
        is_steady = (is_down & (self._steps_left == 0)).all(1, keepdims=True)
        is_worst = strains == strains.max(1, keepdims=True)
        must_step = (strains > _OVERSTRAINED) | ((strains > _STRAINED) & is_steady & is_worst)
        self._steps_left[must_step] = len(_STEP_LIFTS) - 1

    def _rolled_to(self, balls: Array, radii: Array, turns: Array, legs: Array) -> Array:
        """Where each ankle is if the lowest of its `balls`, which are given from it, have rolled without slipping."""
        lowest = balls[..., 1] - radii + self._centres[..., 1] - radii
        weights = np.exp((lowest.min(2, keepdims=True) - lowest) / (2 * _SAME_HEIGHT * legs[..., None]))
        down = rotate(turns @ transposed(self._turns), -UP)
        ankles = self._centres - radii[..., None] * (UP + down[:, :, None]) - balls
        return (weights[..., None] * ankles).sum(2) / weights.sum(2)[..., None]

    def _reach(self, figures: Figures, points: Array, goals: Array) -> None:
        """Put the ankles on their goals, with the hips lowered as far as the planted ones need."""
        skeleton, posture = self._skeleton, figures.posture
        hips, knees, ankles, _ = skeleton.leg_joints
        goals = (goals - figures.roots[:, None]) / figures.sizes[:, None, None]
        reaches = _EXTENSION * (skeleton.lengths[knees] + skeleton.lengths[ankles])
        lines = goals - points[:, hips]
        needed = -lines[..., 1] - np.sqrt(np.maximum(reaches**2 - length(lines * LEVEL)[..., 0] ** 2, 0.0))
        deepest = _DEEPEST_CROUCH * skeleton.leg_length
        self._crouches = clamp((needed * self.planted).max(1), _RISING * self._crouches, deepest)
        posture.hips = posture.hips - self._crouches[:, None] * UP
        points = points - self._crouches[:, None, None] * UP
        posture.reach(skeleton.legs, points, goals, posture.hinges(skeleton.legs, points))


def _soles(skeleton: Skeleton) -> Balls:
    """The balls of each foot, one foot after another. A foot with fewer repeats its own, and a bare one has its toe."""
    balls = surface_balls(skeleton)
    toes = Balls(skeleton.toes, np.zeros((len(skeleton.legs), 3)), skeleton.rest[skeleton.toes, 1])
    own = [np.flatnonzero(np.isin(balls.joints, skeleton.subtrees[leg.end])) for leg in skeleton.legs]
    if not all(map(len, own)):
        return toes
    return balls.chosen(np.concatenate([np.resize(rows, max(map(len, own))) for rows in own]))
