"""The closed loop, for any number of fighters: ActionGPT, overrides, physics, PoseGPT, contacts and the solver."""

import copy
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import PackError
from ..networks.interface import Casting
from ..world.body.actions.playing import Playing
from ..world.body.bodies import layout_of
from ..world.body.bridge import Pose
from ..world.body.performers.performer import without_weapon
from ..world.body.ranged.names import is_ranged
from ..world.body.skeleton import HIPS
from ..world.choreography.choreography import Choreography
from ..world.contacts.blows import contacts_of_step
from ..world.contacts.outcomes import age_impacts, with_reaction
from ..world.contacts.wear import follow_keys, stored_conditions, take_blows, tire_and_mend
from ..world.falls.falling import play_fall, with_fall
from ..world.fighters.attention import age_effort_and_grudges, pick_target
from ..world.fighters.setting import Setting
from ..world.fighters.state import Fighters
from ..world.geometry.arrays import Array
from ..world.grabs import stages as grabbing
from ..world.grabs.course import after_step, grabs_on
from ..world.grabs.free_grabs import CHOOSING_STEPS, free_grab
from ..world.missiles.loosing import launch_on, with_launch
from ..world.missiles.postures import handling
from ..world.missiles.striking import strikes_of_step
from ..world.overrides.acting import act, seed_of
from ..world.overrides.death import for_the_dead
from ..world.overrides.note_goals import with_landing, with_note_goal
from ..world.overrides.routing import routed, with_route_leap
from ..world.overrides.steering import RootOverride, steer
from ..world.physics.carriage import carried
from ..world.physics.roots import begin_step, move_root
from ..world.physics.spacing import keep_apart
from ..world.physics.stepping import step_by
from ..world.planner.commands import ActionCue, Command, Goal, Heading, Manner, Plan
from ..world.planner.flying.courses import straight_to
from ..world.planner.grabs.planning import BEFORE_THE_FIGHT
from ..world.steps.shaping import take_pose
from ..world.steps.solving import Footing, solve_pose
from ..world.steps.step_solve import Solved
from ..world.tactics.intent import with_intent
from ..world.tactics.moment import Moment
from ..world.take.aloft import aloft_rows
from ..world.take.grabs import PlayedGrab
from ..world.take.props import Launch
from ..world.take.take import Contact
from ..world.terrain.terrain import Terrain
from ..world.wings.beating import beat_wings
from ..world.wings.flying import fly_root
from ..world.wings.posing import on_wings
from ..world.wings.taking_off import with_flight
from .riding import ride

_LEAD_IN = 8  # unrecorded steps before the first, which give the networks a past
_RUN_IN = 20  # as many if anyone opens at speed, so that its gait settles into its stride


@dataclass(frozen=True)
class Row:
    """The result of one step. Its tuples are by fighter."""

    state: Array
    playing: tuple[Playing, ...]
    planted: tuple[Array, ...]
    poses: tuple[Pose, ...]
    points: tuple[Array, ...]
    raw_pose: Array  # the state's columns of joints, as the networks proposed them
    chances: tuple[Array | None, ...]  # of each action, if one could end on this step
    contacts: tuple[Contact, ...]
    launches: tuple[Launch, ...]
    grabs: tuple[PlayedGrab, ...]  # that have a say in it
    conditions: Array  # (N, CONDITIONS)
    searches: Array  # (N, SEARCH_SIZE)
    aloft: Array  # (N, ALOFT_SIZE)


class Rollout:
    """One fight in progress. Nothing in it looks ahead, so a change of commands cannot reach back."""

    def __init__(
        self, casting: Casting, choreography: Choreography, terrain: Terrain, plan: Plan, first_step: int = 0
    ) -> None:
        """Play the lead-in, after which the fighters stand at the plan's roots and `first_step` is the next."""
        speeds = _opening_speeds(plan)
        lead_in = _RUN_IN if speeds.any() else _LEAD_IN
        cast = casting.cast_of(choreography)
        self._networks = casting.networks_for(cast)
        self._choreography = choreography
        self._cast = cast
        self._layout = layout_of(cast)
        self._step = first_step - lead_in
        self._setting = Setting.of(cast, choreography, terrain)
        self._fighters = Fighters.standing(self._setting, plan.roots - (lead_in + 1) * speeds, plan.yaws)
        self._footing = Footing.fresh(self._setting)
        self.flying: tuple[Launch, ...] = ()  # the arrows and props that are in the air
        self.grabs: tuple[PlayedGrab, ...] = ()
        self._networks.begin(self._setting, self._fighters)
        self._is_opening = True
        for steps_left in range(lead_in, 0, -1):
            self.advance(_leading_in(plan, speeds, steps_left))
        self._is_opening = False
        self.origins = self._fighters.roots.place.copy()

    def copy(self, choreography: Choreography | None = None, terrain: Terrain | None = None) -> "Rollout":
        """A rollout that goes on exactly as this one would, if need be under edited keys or on edited ground."""
        twin = copy.copy(self)
        twin._networks = self._networks.copy()
        twin._fighters = self._fighters.copy()
        twin._footing = self._footing.copy()
        if choreography or terrain:
            twin._choreography = choreography or self._choreography
            twin._setting = Setting.of(self._setting.bodies, twin._choreography, terrain or self._setting.terrain)
        return twin

    @property
    def cache_bytes(self) -> int:
        return self._networks.cache_bytes

    def advance(self, planned: Sequence[Command]) -> Row:
        """Play one step, with a command for each fighter."""
        self._disarm(planned)
        self._move_set()
        setting, fighters = self._setting, self._fighters
        self._pick_targets(planned)
        age_impacts(fighters.impacts)
        commands = [self._as_it_stands(index, command) for index, command in enumerate(planned)]
        commands = [with_flight(setting, fighters, *each, self._is_opening) for each in enumerate(commands)]
        has_own_networks = not self._networks.imitates_reactions  # a pair's have learned their own tactics
        if has_own_networks and self._step > 0 and self._step % CHOOSING_STEPS == 0:
            self._add_free_grabs(commands)
        pairs = grabs_on(setting, fighters, self.grabs, commands, self._step)
        commands = grabbing.direct(pairs, fighters, commands)
        if has_own_networks:
            commands = [self._with_intent(index, command, planned) for index, command in enumerate(commands)]
        follow_keys(fighters.conditions, commands, is_opening=self._is_opening)
        overrides = [self._steer(index, command) for index, command in enumerate(commands)]
        grabbing.pace(pairs, commands, overrides)

        with self._networks.stepping():
            chances = self._choose_actions(commands, overrides)
            self._move_roots(commands, overrides)
            raw_pose = self._take_poses(commands)
        if not self._networks.plays_own_falls:
            self._play_falls(commands)
        if setting.rules.bodies:
            keep_apart(setting, fighters)
        grabbing.shape(pairs, commands)
        contacts = contacts_of_step(setting, fighters, commands, self._step)
        launches = self._launches(commands)
        self.flying, struck = strikes_of_step(setting, fighters, (*self.flying, *launches), commands, self._step)
        contacts += struck
        if has_own_networks:
            take_blows(setting, fighters.conditions, contacts)
            tire_and_mend(setting, fighters)
        solved = [
            solve_pose(setting, fighters, self._footing, index, command) for index, command in enumerate(commands)
        ]

        fighters.postures.points = [each.points for each in solved]
        fighters.postures.last_shown = fighters.postures.shown
        fighters.postures.shown = [each.pose for each in solved]
        self.grabs = tuple(map(after_step, pairs))
        state = self._state_of(solved, commands)
        age_effort_and_grudges(setting, fighters.actions.playing, fighters.attention)
        self._networks.observe(setting, fighters, state)
        self._step += 1
        return Row(
            state=state,
            playing=tuple(fighters.actions.playing),
            planted=tuple(each.planted for each in solved),
            poses=tuple(each.pose.as_stored() for each in solved),
            points=tuple(each.points for each in solved),
            raw_pose=raw_pose,
            chances=chances,
            contacts=tuple(contacts),
            launches=launches,
            grabs=self.grabs,
            conditions=stored_conditions(fighters.conditions),
            searches=fighters.ways.searches.copy(),
            aloft=aloft_rows(fighters.air.aloft),
        )

    def _disarm(self, commands: Sequence[Command]) -> None:
        """Play each fighter with its weapon or without, as its command says."""
        armed = zip(self._cast, commands, strict=True)
        bodies = tuple(without_weapon(body) if command.manner.is_disarmed else body for body, command in armed)
        if any(map(operator.is_not, bodies, self._setting.bodies)):
            self._setting = Setting.of(bodies, self._choreography, self._setting.terrain)

    def _launches(self, commands: Sequence[Command]) -> tuple[Launch, ...]:
        """What leaves the fighters' hands on this step."""
        launches = []
        for index, (now, command) in enumerate(zip(self._fighters.actions.playing, commands, strict=True)):
            if is_ranged(now.action):
                seeds = seed_of(self._choreography, index, command, self._step)
                launches.append(launch_on(self._setting, self._fighters, self.flying, index, command, seeds))
        return tuple(filter(None, launches))

    def _move_set(self) -> None:
        """The set stands still through the lead-in, which ends where the first step begins."""
        if self._setting.terrain.movers:
            last_frame, frame = (self._choreography.frame_at(max(step, 0)) for step in (self._step - 1, self._step))
            self._setting = self._setting.on(frame)
            ride(self._setting, self._fighters, self._footing, last_frame, frame)

    def _play_falls(self, commands: Sequence[Command]) -> None:
        for index, command in enumerate(commands):
            if self._fighters.air.is_carried[index] and not command.locked:
                continue
            seed = seed_of(self._choreography, index, command, self._step)
            play_fall(self._setting, self._fighters, index, command, seed)

    def _pick_targets(self, commands: Sequence[Command]) -> None:
        fighters = self._fighters
        for index, command in enumerate(commands):
            target = command.target
            if target is None:
                target = pick_target(self._setting, fighters.roots, fighters.actions.playing, fighters.attention, index)
            fighters.attention.target[index] = target

    def _as_it_stands(self, index: int, command: Command) -> Command:
        """The planner's command, with what only the fight shows: where the fighter is, and what has struck it."""
        fighters, body = self._fighters, self._setting.bodies[index]
        now = fighters.actions.playing[index]
        command = with_landing(fighters.roots, fighters.air, index, command)
        if now.action.role == "death":
            command = with_reaction(fighters.actions, fighters.impacts, index, command)
            command = for_the_dead(command, is_flying=fighters.air.flight[index] is not None)
            return with_fall(fighters, index, command)
        command = with_note_goal(body, fighters.roots, fighters.postures.points, index, now, command)
        command = with_fall(fighters, index, with_reaction(fighters.actions, fighters.impacts, index, command))
        command = with_launch(self._setting, fighters, self.flying, index, command, self._step)
        return with_route_leap(self._setting, fighters, index, command)

    def _with_intent(self, index: int, command: Command, planned: Sequence[Command]) -> Command:
        seeds = seed_of(self._choreography, index, command, self._step)
        return with_intent(Moment(self._setting, self._fighters, index, command, seeds), planned)

    def _add_free_grabs(self, commands: list[Command]) -> None:
        under_way = list(self.grabs)
        for index, command in enumerate(commands):
            seeds = seed_of(self._choreography, index, command, self._step)
            if grab := free_grab(Moment(self._setting, self._fighters, index, command, seeds), commands, under_way):
                commands[index] = replace(command, grab=grab)
                under_way.append(grab)

    def _steer(self, index: int, command: Command) -> RootOverride:
        fighters, body = self._fighters, self._setting.bodies[index]
        if not self._is_opening and (override := routed(self._setting, fighters, index, command, self._step)):
            return override
        target, now = fighters.attention.target[index], fighters.actions.playing[index]
        return steer(body, fighters.roots, fighters.postures.points, target, index, now, command)

    def _choose_actions(
        self, commands: Sequence[Command], overrides: Sequence[RootOverride]
    ) -> tuple[Array | None, ...]:
        """Returns the chances that ActionGPT gave each fighter's actions."""
        setting, fighters = self._setting, self._fighters
        scores = self._finite(self._networks.decide(setting, fighters, commands))
        imitates = self._networks.imitates_reactions
        return tuple(
            act(
                setting,
                fighters,
                index,
                commands[index],
                overrides[index],
                scores[index],
                self._choreography,
                self._step,
                imitates,
            )
            for index in setting.indices
        )

    def _move_roots(self, commands: Sequence[Command], overrides: Sequence[RootOverride]) -> None:
        setting, fighters = self._setting, self._fighters
        moves = self._finite(self._networks.move(setting, fighters))
        velocities = begin_step(fighters.roots, fighters.air)
        for index in setting.indices:
            if fighters.air.is_carried[index] and not commands[index].replay:  # the grab moves it
                step_by(fighters.roots, index, 0.0, 0.0, 0.0)
            elif not fly_root(setting, fighters, index, commands[index], overrides[index], velocities[index]):
                move_root(setting, fighters, index, commands[index], overrides[index], moves[index], velocities[index])
            if fighters.air.aloft[index] and (wingbeats := self._networks.wingbeats(index, setting.bodies[index])):
                beat_wings(setting, fighters, index, commands[index], wingbeats, velocities[index])

    def _take_poses(self, commands: Sequence[Command]) -> Array:
        """Returns PoseGPT's joints, as the state's columns of those would hold them."""
        setting, fighters, layout = self._setting, self._fighters, self._layout
        raw = np.zeros(layout.size, np.float32)
        for index, proposed in enumerate(self._networks.pose(setting, fighters)):
            pose = carried(setting, fighters, index, proposed, self._step)
            pose = handling(setting, fighters, index, pose, commands[index])
            if fighters.air.aloft[index]:
                body = setting.bodies[index]
                pose = on_wings(body.skeleton, self._networks.wingbeats(index, body), fighters, index, pose)
            raw[layout.pose[index]] = take_pose(setting, fighters, index, pose, commands[index].notes)[HIPS:].ravel()
        self._finite([raw])
        return raw[layout.pose_columns].astype(np.float16)

    def _state_of(self, solved: Sequence[Solved], commands: Sequence[Command]) -> Array:
        """The step's row of the state, derived from its roots and poses. A locked fighter's joints are copied."""
        roots, layout = self._fighters.roots, self._layout
        state = np.zeros(layout.size, np.float32)
        for index, command in enumerate(commands):
            state[layout.root_step[index]] = roots.stored_step[index]
            state[layout.rotation[index]] = roots.stored_rotation[index]
            if command.replay and command.locked:
                state[layout.pose[index]] = command.replay.recorded.local_points
            else:
                local = roots.in_frame(index, solved[index].points[HIPS:])
                state[layout.pose[index]] = local.ravel()
        return state

    def _finite(self, outputs: list[Array]) -> list[Array]:
        """The networks' `outputs`, unless they hold a NaN or an infinity."""
        if not math.isfinite(sum([each.dot(each) for each in outputs])):
            frame = round(self._choreography.frame_at(max(self._step, 0)))
            problem = f"the networks gave a value that is not finite on frame {frame}"
            raise PackError(f"{problem}; copy or train the pack again")
        return outputs


def _leading_in(plan: Plan, speeds: Array, steps_left: int) -> list[Command]:
    """The commands for a step before the first: each fighter is on its way to its start, in its opening manner."""
    commands = []
    for index, speed in enumerate(speeds):
        goal = Goal.on(plan.roots[index] - steps_left * speed)
        manner = plan.commands[0][index].manner if plan.commands else Manner()
        heading = Heading(plan.yaws[index].item())
        commands.append(Command(ActionCue(held=not speed.any()), goal, heading=heading, manner=manner))
        if plan.commands and (course := plan.commands[0][index].course) and course.is_in_the_air:
            course = straight_to(plan.roots[index] - steps_left * speed, speed, due=1)
            commands[-1] = Command(course=course, heading=heading, manner=manner)
        if plan.commands and (grab := plan.commands[0][index].grab) and grab.seizes == BEFORE_THE_FIGHT:
            commands[-1] = replace(commands[-1], grab=grab)
    return commands


def _opening_speeds(plan: Plan) -> Array:
    """Metres a step (N, 3). A fighter that opens on a path is already going at its speed."""
    speeds = np.zeros_like(plan.roots)
    for index, command in enumerate(plan.commands[0] if plan.commands else ()):
        goal = command.goal
        if command.course and command.course.is_in_the_air:
            speeds[index] = command.course.step
        elif isinstance(goal, Goal) and goal.arrival is not None and goal.steps == 1:
            speeds[index] = goal.arrival
    return speeds
