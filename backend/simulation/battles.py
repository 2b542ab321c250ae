"""Plays a choreography's crowds. They never meet the named fighters, so an edit of those leaves a battle as it is."""

import numpy as np

from ..hardware import one_numpy_thread
from ..networks.bodies.crowd_player import CrowdPlayer
from ..networks.dynamics import Dynamics
from ..progress import Progress, silent
from ..world.choreography.choreography import Choreography
from ..world.crowds.choosing import choose_actions
from ..world.crowds.keys import battle_key, battle_steps
from ..world.crowds.manners import keyed_manners, own_manners
from ..world.crowds.marching import Routes
from ..world.crowds.moving import move_roots, stand_on_ground
from ..world.crowds.muster import muster_of
from ..world.crowds.pairing import pair_off
from ..world.crowds.placing import battlefields_of, starting_places
from ..world.crowds.poses.aiming import strike_points
from ..world.crowds.poses.blows import strike
from ..world.crowds.poses.recording import Recording
from ..world.crowds.poses.solving import Solve
from ..world.crowds.senses import awareness_rows, sight_of, turn_gazes
from ..world.crowds.state import Arena, Host
from ..world.take.battle import Battle
from ..world.terrain.terrain import Terrain

STAGE = "Simulating crowds"
_LEAD_IN = 8  # unrecorded steps before the first, which give the networks a past


def battle_of(
    dynamics: Dynamics,
    choreography: Choreography,
    terrain: Terrain,
    progress: Progress = silent,
    known: Battle | None = None,
) -> Battle | None:
    """The battle of a choreography's crowds, if it has any. It is the `known` one if nothing in that has changed."""
    if not choreography.crowds:
        return None
    key = key_of_battle(dynamics, choreography, terrain)
    if known is not None and known.key == key:
        return known
    progress(STAGE, 0.0)
    with one_numpy_thread():
        loop = _Loop(dynamics, choreography, terrain)
        steps = battle_steps(choreography)
        for step in range(-_LEAD_IN, steps):
            loop.advance(step)
            progress(STAGE, max(step, 0) / steps)
        return loop.recording.battle(key)


def key_of_battle(dynamics: Dynamics, choreography: Choreography, terrain: Terrain) -> str:
    return battle_key(choreography, terrain, {name: each.body for name, each in dynamics.bodies.items()})


class _Loop:
    def __init__(self, dynamics: Dynamics, choreography: Choreography, terrain: Terrain) -> None:
        muster = muster_of(choreography, {name: each.body for name, each in dynamics.bodies.items()})
        steps = battle_steps(choreography)
        fields = battlefields_of(muster, terrain.still)
        self._seed = choreography.seed
        self._arena = Arena(muster, terrain.still, fields, choreography.temperature)
        self._host = Host(muster, starting_places(muster, fields, choreography.seed))
        self._player = CrowdPlayer(muster, dynamics.bodies, dynamics.crowd_library())
        self._routes = Routes(self._arena)
        self._solve = Solve(self._arena)
        self._manners = np.stack([keyed_manners(choreography, crowd, steps) for crowd in muster.crowds], axis=1)
        self._strike_points = strike_points(muster, self._player.poses_in)
        self.recording = Recording(muster, steps)
        stand_on_ground(self._arena, self._host, np.arange(len(muster)))
        self._routes.face_the_enemy(self._host)

    def advance(self, step: int) -> None:
        """Play one step. In those before step 0, everyone stands."""
        arena, host, muster = self._arena, self._host, self._arena.muster
        random = np.random.default_rng([self._seed, step + _LEAD_IN])
        host.begin_step(step, muster.leaves > step, own_manners(muster, self._manners[max(step, 0)]))
        if step >= 0:
            pair_off(arena, host)
            self._routes.lead(host)

        sight = sight_of(muster, host)
        scores = self._player.decide(host, awareness_rows(muster, host, sight))
        choose_actions(arena, host, sight, scores, random)
        turn_gazes(host, sight)
        points = self._strike_points[host.clocks.action, host.clocks.performances[:, 0]] * muster.size[:, None]
        move_roots(arena, host, self._player.move(host), points)
        figures = self._solve.solved(host, self._player.pose(host))
        if step >= 0:
            self.recording.add(host, figures, self._solve.planted)
            for number, troop in enumerate(muster.troops):
                self.recording.add_blows(number, strike(arena, host, troop.members, figures[number], random))
