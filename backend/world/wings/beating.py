"""From how a flyer's root moves to its bank and its pitch, and to how fast and how deep its wings beat."""

import math
from dataclasses import replace

import numpy as np

from ..body.actions.action import FLY
from ..body.actions.playing import Playing
from ..body.skeleton import HIPS, Skeleton
from ..fighters.setting import Setting
from ..fighters.state import NOBODY, Fighters
from ..geometry.arrays import Array
from ..geometry.rotations import LEVEL, ramp, smoothstep
from ..planner.commands import Command
from ..state import GRAVITY, STEP_RATE
from ..take.aloft import Aloft
from .flying import carry_on_wings
from .wingbeats import Wingbeats

# Steps, for a leg of a metre:
_OPENING_STEPS = 12
_FOLDING_STEPS = 19
_TUCKING_STEPS = 12  # in which the legs go up after a take-off, and down before a landing
_GLIDING_STEPS = 14  # into a glide, and out of it
_LEANING_STEPS = 2.6  # by which a bank or a pitch follows the forces
_FLARE_STEPS = 30  # before a landing, in which it stops gliding, levels its wings and lifts its nose
_FORESIGHT_STEPS = 6  # at which the wings mind the ground
_STROKE_STEPS = 3.0
# Metres a second, for a leg of a metre:
_CRUISING = 4.0  # from which it need not hover
_HARD_CLIMB = 2.5
_GLIDING_SINK = 0.5  # at least
# Times the beat's own rate, that is added:
_FOR_CLIMB = 0.5
_FOR_HOVER = 0.2
_PUSHING = 0.1  # the progress of the beat, from its top, at which the feet leave the ground
# Radians:
_MOST_BANK = 0.85
_MOST_PITCH = 0.7
_HOVERING_PITCH = 0.25
_STOOP = 0.5  # at most, towards the target of an attack
_WITH_CLIMB = 0.75  # of the climb's angle, that the body points along it
_WITH_BRAKING = 0.6  # and of the angle by which braking tips the wings' force back
_STOOP_SECONDS = 0.8  # either side of an impact
_LEVEL_STROKE = 0.4  # the share of a beat's depth at which the wings are no lower than the shoulders
_DEEPEST_BEAT = 0.8  # of a wing's length, that its tip goes below those
_UNDER_WINGS = np.array([(x, 0.0, z) for x, z in ((0, 0), (-1, 0), (-0.5, 0), (0.5, 0), (1, 0), (0, -0.6), (0, 0.4))])


def beat_wings(
    setting: Setting, fighters: Fighters, index: int, command: Command, wingbeats: Wingbeats, velocity: Array
) -> None:
    """Bring a fighter's wings up to date, once its root has moved. `velocity` is that root's move before this one."""
    state, playing = fighters.air.aloft[index], fighters.actions.playing
    if state is None:
        return
    if not command.replay:
        state = _one_step_on(setting, fighters, index, command, wingbeats, state, velocity)
        playing[index] = playing[index].with_each(lambda each: _in_phase(each, wingbeats, state))
    if state.is_flying:
        carry_on_wings(fighters, index)
    is_idle = not (state.spread or state.borne or state.is_flying or state.since_take_off <= 0)
    fighters.air.aloft[index] = None if is_idle else state


def _one_step_on(
    setting: Setting,
    fighters: Fighters,
    index: int,
    command: Command,
    wingbeats: Wingbeats,
    last: Aloft,
    velocity: Array,
) -> Aloft:
    roots, skeleton = fighters.roots, setting.skeletons[index]
    slower = math.sqrt(skeleton.leg_length)
    move = roots.place[index] - roots.last_place[index]
    speed = math.hypot(move[0], move[2]) * STEP_RATE / slower
    climb = move[1] * STEP_RATE / slower
    hovering = 1 - ramp(speed, 0.0, _CRUISING)
    height = _height_over_ground(setting, fighters, index, wingbeats)
    room = max(height + min(move[1], 0.0) * _FORESIGHT_STEPS * slower, 0.0)

    state = _opened(last, command, fighters.actions.playing[index], slower)
    may_glide = (
        climb < -_GLIDING_SINK * (last.glide == 0) and speed > _CRUISING and last.to_landing > _FLARE_STEPS * slower
    )
    keyed = command.action.loop if command.action.held else None
    glides = wingbeats.glide is not None and (keyed.id == wingbeats.glide.action.id if keyed else may_glide)
    rate = 1 + _FOR_CLIMB * math.tanh(max(climb, 0.0) / _HARD_CLIMB) + _FOR_HOVER * hovering
    beats = rate / (wingbeats.beat.action.seconds * STEP_RATE)
    phase = last.phase + beats
    if not last.spread:
        phase = wingbeats.top + _PUSHING + min(last.since_take_off, 0.0) * beats
    state = state._replace(
        phase=phase % 1,
        glide=_towards(last.glide, glides, _GLIDING_STEPS * slower),
        glide_phase=(last.glide_phase + 1 / ((wingbeats.glide or wingbeats.beat).action.seconds * STEP_RATE)) % 1,
    )

    pitch = bank = 0.0
    if last.is_flying:
        left, _, ahead = ((move - velocity) * LEVEL @ roots.facing[index] / GRAVITY).tolist()
        pitch = _WITH_CLIMB * math.atan2(climb, math.hypot(speed, _CRUISING)) + _HOVERING_PITCH * hovering
        flare = ramp(-last.to_landing / (_FLARE_STEPS * slower), -1.0, -1 / 2)
        pitch += flare * (_HOVERING_PITCH - pitch)
        pitch = _stooping(fighters, index, pitch - _WITH_BRAKING * math.atan(min(ahead, 0.0)))
        pitch = _within(pitch, min(_MOST_PITCH, _room_to_pitch(skeleton, room, pitch)))
        bank = _within(
            (1 - flare) * math.atan(left), min(_MOST_BANK, math.atan2(room + skeleton.leg_length, wingbeats.half_span))
        )
    pitching, banking = (
        _sprung(now, speed_now, wanted, _LEANING_STEPS * slower)
        for now, speed_now, wanted in ((last.pitch, last.pitching, pitch), (last.bank, last.banking, bank))
    )
    state = state._replace(pitch=last.pitch + pitching, bank=last.bank + banking, pitching=pitching, banking=banking)
    stroke = _stroke_for(room - wingbeats.half_span * abs(math.sin(state.bank)), wingbeats.half_span)
    return state._replace(stroke=last.stroke + (stroke - last.stroke) / _STROKE_STEPS if last.spread else stroke)


def _opened(last: Aloft, command: Command, now: Playing, slower: float) -> Aloft:
    """The state with its wings and its body one step further into the wingbeat, or out of it."""
    is_keyed_on_ground = now.action.role == FLY and command.action.held
    is_open = last.is_flying or last.since_take_off <= 0 or is_keyed_on_ground
    borne = _towards(last.borne, last.is_flying, _TUCKING_STEPS * slower)
    return last._replace(
        spread=_towards(last.spread, is_open, (_OPENING_STEPS if is_open else _FOLDING_STEPS) * slower),
        borne=min(borne, last.to_landing / (_TUCKING_STEPS * slower)) if last.is_flying else borne,
    )


def _height_over_ground(setting: Setting, fighters: Fighters, index: int, wingbeats: Wingbeats) -> float:
    """Metres from the root down to the highest ground under its body and its wings."""
    root = fighters.roots.place[index]
    under = root + wingbeats.half_span * _UNDER_WINGS @ fighters.roots.facing[index].T
    heights = root[1] - setting.terrain.ground_for_body(under, np.full(len(under), root[1])).height
    return float(np.nan_to_num(heights, nan=wingbeats.half_span).min())


def _stroke_for(room: float, half_span: float) -> float:
    """The share of a beat's depth that keeps the wings out of ground which is `room` metres under the feet."""
    share = _LEVEL_STROKE + (1 - _LEVEL_STROKE) * room / (_DEEPEST_BEAT * half_span)
    return min(max(share, _LEVEL_STROKE / 2), 1.0)


def _stooping(fighters: Fighters, index: int, pitch: float) -> float:
    """Round the impact of an attack, the body points at its target instead."""
    now, target = fighters.actions.playing[index], fighters.attention.target[index]
    if not now.action.impact or target == NOBODY:
        return pitch
    points = fighters.postures.points
    x, y, z = (points[target][HIPS] - points[index][HIPS]).tolist()
    share = float(smoothstep(2 - 2 * abs(now.seconds_to_impact) / _STOOP_SECONDS))
    return pitch + share * (_within(math.atan2(y, math.hypot(x, z)), _STOOP) - pitch)


def _room_to_pitch(skeleton: Skeleton, room: float, pitch: float) -> float:
    """Radians by which the tail can go down, or the head for a `pitch` below 0."""
    along = skeleton.rest[skeleton.torso, 2] - skeleton.rest[HIPS, 2]
    return math.atan2(room + skeleton.leg_length / 2, -along.min() if pitch > 0 else along.max())


def _in_phase(now: Playing, wingbeats: Wingbeats, state: Aloft) -> Playing:
    """An action of the role fly, at the progress that the wings show."""
    if now.action.role != FLY:
        return now
    return replace(now, progress=state.phase if now.action.id == wingbeats.beat.action.id else state.glide_phase)


def _towards(share: float, is_rising: bool, steps: float) -> float:
    return min(share + 1 / steps, 1.0) if is_rising else max(share - 1 / steps, 0.0)


def _within(value: float, most: float) -> float:
    """The value, bent so that it never passes `most` either way."""
    return most * math.tanh(value / most)


def _sprung(value: float, speed: float, wanted: float, steps: float) -> float:
    """The next speed of a value that follows the `wanted` one on a spring, which does not overshoot."""
    return (speed + (wanted - value) / steps**2) / (1 + 1 / steps) ** 2
