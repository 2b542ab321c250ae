"""Plays beats one after another on paper: who is busy until when, and how soon the next beat can be reached.

All times are seconds from the first frame.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ..body.actions.action import Action
from ..body.bodies import Body
from ..choreography.choreography import Hit
from ..choreography.grabs import RIDE
from ..planner.commands import LOOK_AHEAD
from ..planner.grabs.grasps import grasp_of
from ..planner.hits import reaction_to
from ..state import STEP_RATE
from .beat import Beat
from .cast import Cast
from .floor_plan import FloorPlan
from .grab_grammar import grip_of
from .vocabulary import is_forwards

_SETS_OFF = LOOK_AHEAD / STEP_RATE  # seconds before a hit, from which the planner brings its attacker into range
_PACE = 0.55  # of a body's top speed, at which it is expected to close in
_TURNING = 0.4  # seconds that are added to any approach, to come round and get going
_STROLL = 0.9  # metres a second, which even a body with no gait is moved at
_LOOP_SECONDS = 1.5  # for which a loop is held unless its line says otherwise
_SHORTEST_RUN, _LONGEST_RUN = 1.0, 6.0  # seconds of a gait towards another fighter
_RUN_STOPS = 1.5  # metres short of that fighter
_AFTER_BLOW = 0.6  # seconds for which a blow's result is seen before the next beat
_SHOWN = 0.8  # of any other action, that is seen before the next beat
_DODGE_LEAD = 0.3  # seconds before the impact
_GUARD_SECONDS = 0.4  # either side of the impact, for which the planner holds a guard
_PARRY_LEAD = 0.25
_REACHING = 0.8  # seconds before a grab, in which the holder reaches or the rider jumps
_HELD, _RIDDEN = 2.0, 4.0  # seconds, unless its line says otherwise
_LETTING_GO = 1.0  # seconds in which two part, a rider jumps down or a thrown body flies
_TOLERANCE = 0.35  # seconds by which an action may be cut short, or an approach hurried, without a warning


@dataclass(frozen=True)
class Stretch:
    """A time in which a fighter plays one action."""

    begins: float
    ends: float
    action: Action
    is_keyed: bool  # by an action key; otherwise a hit brings it about
    facing: int | None
    where: str


class ScheduledGrab(NamedTuple):
    beat: Beat
    seconds: float  # for which it holds
    to: tuple[float, ...] | None  # where it throws the other


class Schedule:
    def __init__(self, cast: Cast) -> None:
        self.stretches: list[list[Stretch]] = [[] for _ in cast.fighters]  # by fighter, in order
        self.grabs: list[ScheduledGrab] = []
        self.warnings: list[str] = []
        self._cast = cast
        self._floor = FloorPlan(cast)
        self._next_beat = 0.0  # from when the last beat has been seen
        self._last_blow = 0.0
        self._opponents: dict[int, int] = {}

    def earliest(self, beat: Beat) -> float:
        """Return the first time at which a beat follows the last one in comfort."""
        if beat.action.role == "rise" and self._is_fallen(beat.by):
            return self.stretches[beat.by][-1].ends
        if not beat.needs_target:
            return max(self._next_beat, self._free_at(beat.by))
        wind_up = _wind_up(beat)
        approach = _TURNING + self._floor.way_to(beat) / _pace(self._cast.bodies[beat.by])
        attacker_ready = max(self._free_at(beat.by), self._last_blow) + approach + wind_up
        target_ready = self._free_at(beat.target) + _GUARD_SECONDS
        return max(attacker_ready, target_ready, self._next_beat + wind_up, self._loop_seen(beat.by))

    def add(self, beat: Beat, time: float) -> None:
        """Play a beat at this time, which is that of a hit's impact or of any other action's start."""
        if beat.is_hit:
            self._add_hit(beat, time)
            return
        if beat.hold:
            self._add_grab(beat, time)
            return
        if beat.on is not None:
            self._opponents[beat.by] = beat.on
        facing = self._opponents.get(beat.by, self._floor.nearest_enemy(beat.by))
        seconds = self._seconds_of(beat, facing)
        self._occupy(beat.by, Stretch(time, time + seconds, beat.action, True, facing, beat.where))
        self._floor.play(beat.by, facing, beat.action, seconds)
        self._next_beat = time + _SHOWN * seconds

    def finish(self) -> float:
        """Let those who have fallen get up, and return the time at which the last action ends."""
        for place in range(len(self.stretches)):
            self._let_rise(place)
        return max((own[-1].ends for own in self.stretches if own), default=0.0)

    def _add_hit(self, hit: Beat, time: float) -> None:
        begins = time - _wind_up(hit)
        self._opponents |= {hit.by: hit.target, hit.target: hit.by}
        if time < self._loop_seen(hit.by) - _TOLERANCE:
            loop = self.stretches[hit.by][-1]
            problem = f"{loop.action.name} may give way to the approach to the hit of {hit.where}"
            self.warnings.append(f"{loop.where}: {problem}; give that a later time")
        self._let_rise(hit.by)
        self._close_in(hit, begins)
        ends = begins + hit.action.seconds
        attacker, target = self._cast.bodies[hit.by], self._cast.bodies[hit.target]
        if hit.reaction == "parry" and (thrown_back := attacker.actions.reaction("stagger")):
            ends = time + thrown_back.seconds
        self._occupy(hit.by, Stretch(begins, ends, hit.action, False, hit.target, hit.where))
        if answer := _answer_to(hit, target, time):
            self._occupy(hit.target, answer)
        self._floor.strike(hit)
        self._last_blow = time
        self._next_beat = time + _AFTER_BLOW

    def _add_grab(self, grab: Beat, time: float) -> None:
        """A mount is free to play the next beats with its rider on its back."""
        assert grab.hold
        holder, held = self._cast.bodies[grab.by], self._cast.bodies[grab.target]
        is_ride = grab.hold.grip == RIDE
        seconds = grab.seconds or (_RIDDEN if is_ride else _HELD)
        releases = time + seconds
        self._opponents |= {grab.by: grab.target, grab.target: grab.by}
        self._let_rise(grab.by)
        self._close_in(grab, time - _REACHING)
        holding = Stretch(time - _REACHING, releases + _LETTING_GO, grab.action, False, grab.target, grab.where)
        self._occupy(grab.by, holding)
        if not is_ride:
            self._occupy(grab.target, Stretch(time, releases, held.actions.idle, False, grab.by, grab.where))
            is_lifted = grasp_of(holder, held, grip_of(grab, self._cast), 1.0, False).lifts
            if (grab.hold.throws or is_lifted) and (fall := held.actions.reaction("knock_down")):
                lies_until = releases + _LETTING_GO + fall.seconds
                self._occupy(grab.target, Stretch(releases, lies_until, fall, False, grab.by, grab.where))
        self.grabs.append(ScheduledGrab(grab, seconds, self._floor.grab(grab)))
        self._last_blow = time if is_ride else releases
        self._next_beat = self._last_blow + _AFTER_BLOW

    def _close_in(self, hit: Beat, wind_up_begins: float) -> None:
        """Key a run for the metres that the planner would not cover: the attacker's or, failing that, its target's."""
        planner_begins = wind_up_begins + _wind_up(hit) - _SETS_OFF
        seconds = wind_up_begins - max(planner_begins, self._free_at(hit.by), self._last_blow)
        covered = max(seconds - _TURNING, 0.0) * _pace(self._cast.bodies[hit.by])
        runs = ((hit.by, hit.target, planner_begins), (hit.target, hit.by, wind_up_begins - _TURNING))
        for runner, other, until in runs:
            gait = _fastest_gait(self._cast.bodies[runner])
            missing = self._floor.beyond_range(hit) - covered
            if gait is None or missing < _TOLERANCE * gait.speed or self._is_fallen(runner):
                continue
            begins = max(until - missing / gait.speed, self._free_at(runner))
            if until - begins >= _TOLERANCE:
                self._occupy(runner, Stretch(begins, until, gait, True, other, hit.where))
                self._floor.play(runner, other, gait, until - begins)
        attacker = self._cast.bodies[hit.by]
        if self._floor.beyond_range(hit) > (max(seconds, 0.0) + _TOLERANCE) * attacker.actions.top_speed:
            self.warnings.append(f"{hit.where}: {attacker.name} may not get there in time; give it a later time")

    def _occupy(self, place: int, stretch: Stretch) -> None:
        if stretch.action.role != "rise":
            self._let_rise(place)
        own = self.stretches[place]
        if own and own[-1].action.role != "death":
            early = own[-1].ends - stretch.begins
            if early > max(_TOLERANCE, (1 - _SHOWN) * (own[-1].ends - own[-1].begins)):
                cut = f"{self._cast.name(place)}'s {own[-1].action.name} of {own[-1].where}"
                self.warnings.append(f"{stretch.where}: it cuts {early:.1f} s off {cut}; give it a later time")
        own.append(stretch)

    def _let_rise(self, place: int) -> None:
        """Add a get-up for a fighter that has fallen and has no beat which says so."""
        rises = self._cast.bodies[place].actions.with_role("rise")
        if rises and self._is_fallen(place):
            fall = self.stretches[place][-1]
            rise = Stretch(fall.ends, fall.ends + rises[0].seconds, rises[0], True, fall.facing, fall.where)
            self.stretches[place].append(rise)

    def _loop_seen(self, place: int) -> float:
        """Return the first time for a fighter's hit that lets its last beat be seen, if that is a loop.

        The planner takes an attacker out of any loop once it sets off.
        """
        own = self.stretches[place]
        if not (own and own[-1].is_keyed and own[-1].action.loops):
            return 0.0
        return own[-1].begins + _SHOWN * (own[-1].ends - own[-1].begins) + _SETS_OFF

    def _is_fallen(self, place: int) -> bool:
        own = self.stretches[place]
        return bool(own) and own[-1].action.role == "fall"

    def _free_at(self, place: int) -> float:
        """Return when a fighter is on its feet with nothing to do."""
        own = self.stretches[place]
        if not own:
            return 0.0
        rises = self._cast.bodies[place].actions.with_role("rise")
        return own[-1].ends + (rises[0].seconds if rises and self._is_fallen(place) else 0.0)

    def _seconds_of(self, beat: Beat, facing: int | None) -> float:
        action = beat.action
        if not action.loops:
            return action.seconds
        if beat.seconds:
            return beat.seconds
        if facing is None or not is_forwards(action):
            return _LOOP_SECONDS
        arrives = (self._floor.room(beat.by, facing) - _RUN_STOPS) / action.speed
        return max(min(arrives, _LOOP_SECONDS if beat.on is None else _LONGEST_RUN), _SHORTEST_RUN)


def _answer_to(hit: Beat, target: Body, time: float) -> Stretch | None:
    """Return what the target of a hit plays, if anything."""
    if hit.dodge:
        begins = time - _DODGE_LEAD
        return Stretch(begins, begins + hit.dodge.seconds, hit.dodge, True, hit.by, hit.where)
    action = reaction_to(Hit(0, "", hit.action.name, reaction=hit.reaction), target)
    if action is None:
        return None
    if action.loops:
        return Stretch(time - _GUARD_SECONDS, time + _GUARD_SECONDS, action, False, hit.by, hit.where)
    begins = time - _PARRY_LEAD if hit.reaction == "parry" else time + 1 / STEP_RATE
    return Stretch(begins, begins + action.seconds, action, False, hit.by, hit.where)


def _wind_up(beat: Beat) -> float:
    """Return the seconds before a hit lands or a grab seizes, from which its fighter is busy with it."""
    attack = beat.action
    return attack.impact.progress * attack.seconds if attack.impact else _REACHING


def _pace(body: Body) -> float:
    return max(_PACE * body.actions.top_speed, _STROLL)


def _fastest_gait(body: Body) -> Action | None:
    return max(filter(is_forwards, body.actions.with_role("travel")), key=lambda gait: gait.speed, default=None)
