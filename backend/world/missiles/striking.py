"""Whom the arrows and thrown props that are in the air strike on a step."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.ranged.names import ARROW
from ..contacts.blows import contact_of
from ..contacts.outcomes import Blow
from ..contacts.swings import is_guarding
from ..fighters.setting import Setting
from ..fighters.state import Fighters
from ..geometry.arrays import Array
from ..geometry.rotations import length, unit
from ..planner.commands import Command, KeyedBlow
from ..solver import cones
from ..solver.parts import part_name
from ..solver.touching import Touch, first_touch
from ..state import STEP_RATE
from ..take.props import Launch
from ..take.take import Contact
from .aiming import cones_on, middle_of
from .arcs import Arc, top_speed
from .loosing import arc_of, is_over

_ARROW_RADIUS = 0.025  # metres, so that none slips between the rods of a shield
_PERSON = 0.09  # cubic metres
# Forces on a person, as a blow has them:
_ARROW_FORCE = 10.0
_FORCE_PER_MOMENTUM = 0.7  # for a kilogram at a metre a second
_COVERED = 0.5  # leg lengths from a raised shield, within which that takes an arrow
_LOOKING_FROM = 1.0  # metres before a part, from which its near side is found
_INTO_PART = 0.3  # metres before the middle of a part, in which the terrain does not stop what flies at it


def strikes_of_step(
    setting: Setting, fighters: Fighters, flying: Sequence[Launch], commands: Sequence[Command], step: int
) -> tuple[tuple[Launch, ...], list[Contact]]:
    """Let each blow take effect. Returns what is still in the air after this step, and the contacts."""
    left, contacts = [], []
    for launch in flying:
        if launch.frame is None:
            contact = _free_contact(setting, fighters, launch, commands, step)
        else:
            contact = _keyed_contact(setting, fighters, launch, commands) if is_over(launch, step) else None
        if contact:
            contacts.append(contact)
        elif not is_over(launch, step):
            left.append(launch)
    return tuple(left), contacts


def still_flying(launches: Sequence[Launch], contacts: Sequence[Contact], step: int) -> tuple[Launch, ...]:
    """Those of a take's launches that are in the air as that step begins."""
    struck = {(each.by, each.launched) for each in contacts if math.ceil(each.step) < step}
    gone = (each for each in launches if math.ceil(each.step) < step and not is_over(each, step - 1))
    return tuple(each for each in gone if (each.by, each.step) not in struck)


def _keyed_contact(setting: Setting, fighters: Fighters, launch: Launch, commands: Sequence[Command]) -> Contact | None:
    """It arrives on its frame, unless the terrain is in the way or nobody could throw so hard."""
    keyed = next((each for each in commands[launch.by].launches if each.frame == launch.frame), None)
    if keyed is None or keyed.blow.reaction == "miss":
        return None
    target, seconds = keyed.blow.on, (keyed.at - launch.step) / STEP_RATE
    middle = middle_of(setting, fighters, target, keyed.bones)
    arc = Arc.between(np.array(launch.start), middle, seconds)
    if arc.speed > top_speed(launch.prop is None, setting.bodies[launch.by].scale):
        return None
    velocity = arc.velocity_at(seconds)
    speed = float(length(velocity)[0])
    if arc.seconds_in_the_clear(setting.terrain, seconds) < seconds - _INTO_PART / speed:
        return None
    marks = cones_on(setting.skeletons[target], keyed.bones)
    before = _ball(middle - _LOOKING_FROM * unit(velocity))
    gap = cones.least_gap(before, fighters.postures.cones[target][marks], math.inf)
    touch = Touch(marks[gap.theirs], 1.0, gap.point, gap.normal, tuple((velocity / STEP_RATE).tolist()))
    force = _FORCE_PER_MOMENTUM * keyed.mass * speed if launch.prop else _ARROW_FORCE
    blow = _blow(setting, fighters, launch, target, touch, keyed.blow, force)
    return _contact(setting, fighters, commands[target], blow, launch, keyed.at)


def _free_contact(
    setting: Setting, fighters: Fighters, launch: Launch, commands: Sequence[Command], step: int
) -> Contact | None:
    """The first fighter that an arrow meets on this step, be it friend or foe."""
    first, last = max(step - 1.0, launch.step), min(float(step), launch.ends)
    arc, postures = arc_of(launch), fighters.postures
    was, now = arc.place_at((np.array([first, last]) - launch.step) / STEP_RATE)
    touches = []
    for other in setting.indices:
        near = setting.parts[other].extent + setting.skeletons[other].height + length(now - was)[0]
        if other == launch.by or length(fighters.roots.place[other] - now)[0] > near:
            continue
        flesh = setting.parts[other].flesh
        touch = first_touch(
            _ball(was), _ball(now), postures.last_cones[other][flesh], postures.cones[other][flesh], 0.0
        )
        if touch.cone >= 0:
            touches.append((touch.share, other, touch._replace(cone=flesh[touch.cone])))
    if not touches or last <= first:
        return None
    share, target, touch = min(touches)
    touch = _on_raised_shield(setting, fighters, launch.by, target, touch) or touch
    struck = round(first + share * (last - first), 6)
    moved = arc.velocity_at((struck - launch.step) / STEP_RATE) / STEP_RATE
    blow = _blow(setting, fighters, launch, target, touch._replace(moved=tuple(moved.tolist())), None, _ARROW_FORCE)
    return _contact(setting, fighters, commands[target], blow, launch, struck)


def _on_raised_shield(setting: Setting, fighters: Fighters, by: int, on: int, touch: Touch) -> Touch | None:
    """The touch on a shield that is held up against the archer, if that is near enough to be moved into the way."""
    skeleton = setting.skeletons[on]
    if skeleton.shield_joint is None or not is_guarding(setting, fighters, on, by):
        return None
    shield = np.flatnonzero([shape.is_shield for shape in skeleton.shapes])
    within = _COVERED * skeleton.leg_length
    gap = cones.least_gap(_ball(np.array(touch.point)), fighters.postures.cones[on][shield], within)
    return touch._replace(cone=shield[gap.theirs], point=gap.point, normal=gap.normal) if gap.theirs >= 0 else None


def _blow(
    setting: Setting, fighters: Fighters, launch: Launch, on: int, touch: Touch, keyed: KeyedBlow | None, force: float
) -> Blow:
    """`force` is what it would be on a person."""
    skeleton, postures = setting.skeletons[on], fighters.postures
    part = part_name(skeleton, postures.cones[on][touch.cone], np.array(touch.point), postures.shaped_points[on])
    return Blow(launch.by, on, touch, part, keyed, is_meant=True, flying=force * math.sqrt(_PERSON / skeleton.volume))


def _contact(
    setting: Setting, fighters: Fighters, their_command: Command, blow: Blow, launch: Launch, step: float
) -> Contact:
    contact = contact_of(setting, fighters, their_command, blow, math.ceil(step))
    return replace(contact, step=step, item=launch.prop or ARROW, launched=launch.step)


def _ball(centre: Array) -> Array:
    """An arrow's head, as one cone of no length."""
    ball = np.zeros((1, cones.CONE_SIZE))
    for column in (cones.START, cones.END):
        ball[0, column : column + 3] = centre
    ball[0, [cones.RADII, cones.RADII + 1, cones.THICKEST, cones.BOUND]] = _ARROW_RADIUS
    ball[0, cones.SQUASH : cones.SQUASH + 3] = 1.0
    ball[0, cones.TURN] = 1.0
    return ball
