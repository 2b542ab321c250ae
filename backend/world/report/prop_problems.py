"""How hits with props and arrows have turned out, and which props a hand has not got to."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..body.performers.handling.hands import fist_of
from ..body.ranged.names import ARROW
from ..body.skeleton import ROOT
from ..choreography.choreography import Hit
from ..geometry.arrays import Array
from ..geometry.boxes import Box, grips_of
from ..geometry.rotations import dot, length
from ..measures.surface import Motion, cones_of
from ..planner.carries import arm_for
from ..planner.hits import sides_of
from ..planner.launches import aimed_bones
from ..take.loose import PLACE
from ..take.props import Launch, PropKind, PropMotion
from ..take.take import Take
from .problem import HitResult, Problem

LANDED, SUNK_IN = 0.03, 0.05  # metres of gap, and of depth
_ALONG_CONE = np.linspace(0, 1, 41)[:, None]
_PASSING_SECONDS = 0.15  # either side of a near miss, in which it must stay clear


def gaps_to(take: Take, prop: PropMotion, rows: slice, body: int, bones: list[int]) -> Array:
    """Metres (R,) on these rows from a prop's box to the surface of some of a fighter's bones; negative inside."""
    surface = Motion.of(take, body).surface(rows)
    cones = np.flatnonzero(np.isin(surface.cones.joints, bones))
    radii = surface.cones.radii[cones, 0] + _ALONG_CONE * np.diff(surface.cones.radii[cones])[:, 0]
    gaps = []
    for frame, row in enumerate(prop.track[rows]):
        starts, ends = surface.ends[frame, cones].swapaxes(0, 1)
        centres = starts + _ALONG_CONE[..., None] * (ends - starts)
        distances, normals = Box.at(row, prop.size).distances(centres.reshape(-1, 3))
        normals = normals.reshape(centres.shape)
        reach = radii * dot(surface.outermost(np.array(frame), cones, normals), normals)[..., 0]
        gaps.append((distances - reach.ravel()).min(initial=np.inf))
    return np.array(gaps)


def launch_for(take: Take, hit: Hit) -> Launch | None:
    """The release of what a hit throws or shoots, if that has come about."""
    by = sides_of(hit, take.cast)[0]
    own = (each for each in take.launches if (each.by, each.frame) == (by, hit.frame) and each.track is not None)
    return next(own, None)


def prop_gap(take: Take, hit: Hit) -> float:
    """Metres on a hit's frame from its prop or its arrow to the part; 0 where they touch.

    With no arrow loosed, it is from the archer.
    """
    (by, on), row = sides_of(hit, take.cast), take.row_of(hit.frame)
    prop, skeleton = _thing_of(take, hit), take.cast[on].skeleton
    if prop is None:
        return math.dist(*(take.bodies[each].scene_points[row, ROOT] for each in (by, on)))
    bones = aimed_bones(hit, skeleton)
    if not np.isin(cones_of(skeleton).joints, bones).any():
        bones = skeleton.torso.tolist()
    return max(float(gaps_to(take, prop, slice(row, row + 1), on, bones)[0]), 0.0)


def prop_hit(take: Take, hit: Hit) -> tuple[HitResult, list[Problem]]:
    """How a hit by a swung or thrown prop, or by an arrow, has turned out, and what is wrong with it."""
    (by, on), row = sides_of(hit, take.cast), take.row_of(hit.frame)
    prop, gap, launch = _thing_of(take, hit), prop_gap(take, hit), launch_for(take, hit)

    def problem(kind: str, size: float, other: str | None = None) -> Problem:
        return Problem((hit.frame, hit.frame), take.names[by], hit.prop or ARROW, kind, size, other=other)

    is_dealt = launch is not None if hit.is_ranged else prop is not None and prop.holders[row] == by
    if prop is None or not is_dealt:
        return HitResult(hit.frame, False, gap, None, False), [
            problem("not_loosed" if hit.is_ranged else "lost_key", gap)
        ]
    flesh = take.cast[on].skeleton.flesh.tolist()
    if hit.reaction == "miss":
        margin = math.ceil(_PASSING_SECONDS * take.choreography.fps)
        depth = -float(gaps_to(take, prop, slice(max(row - margin, 0), row + margin + 1), on, flesh).min())
        return HitResult(hit.frame, gap <= LANDED, gap, depth, depth < 0), [problem("unwanted_hit", gap)] * (depth >= 0)

    depth = -float(gaps_to(take, prop, slice(row, row + 1), on, flesh)[0])
    problems = []
    if gap > LANDED:
        is_blocked = launch is not None and launch.arrives is not None and launch.arrives < hit.frame
        kind = "missed_throw" if launch else "missed_hit"
        problems.append(problem("stopped_short" if is_blocked else kind, gap))
    elif depth > SUNK_IN:
        problems.append(problem("deep_hit", depth))
    if launch and gap <= LANDED:
        problems += [problem("flies_through", metres, name) for name, metres in _passed_through(take, launch, prop, on)]
    return HitResult(hit.frame, gap <= LANDED, gap, depth, gap <= LANDED), problems


def _thing_of(take: Take, hit: Hit) -> PropMotion | None:
    if hit.prop:
        return next((prop for prop in take.props if prop.name == hit.prop), None)
    launch = launch_for(take, hit)
    return None if launch is None or launch.track is None else take.props[launch.track]


def _passed_through(take: Take, launch: Launch, prop: PropMotion, target: int) -> Iterator[tuple[str, float]]:
    """The other fighters that a keyed flight goes through, each with the metres by which it does."""
    first = take.row_of(min(max(math.ceil(take.choreography.frame_at(launch.step)), take.frames[0]), take.frames[-1]))
    rows = slice(first, take.row_of(launch.frame or 0))
    if rows.stop <= rows.start:
        return
    stride = float(length(np.diff(prop.track[first : rows.stop + 1, PLACE], axis=0)).max())
    swept = prop if prop.kind is PropKind.BOX else replace(prop, size=(*prop.size[:2], prop.size[2] + stride))
    for other, body in enumerate(take.cast):
        if other not in (launch.by, target):
            depth = -float(gaps_to(take, swept, rows, other, body.skeleton.flesh.tolist()).min())
            if depth > SUNK_IN:
                yield body.name, depth


def pick_up_problems(take: Take, body: int) -> Iterator[Problem]:
    timing = take.choreography
    for carry in timing.tracks[body].carries:
        prop = next((each for each in take.props if each.name == carry.prop), None)
        if prop is None or not take.frames[0] < carry.frames[0] <= take.frames[-1]:
            continue
        row, skeleton = take.row_of(carry.frames[0]), take.cast[body].skeleton
        fist = fist_of(skeleton, arm_for(timing, take.cast[body], carry))
        grips = Box.at(prop.track[row], prop.size).placed(grips_of(prop.size))
        gap = float(length(grips - take.bodies[body].scene_points[row, fist]).min())
        if prop.holders[row] != body or gap > SUNK_IN:
            yield Problem(
                (carry.frames[0], carry.frames[0]), take.names[body], skeleton.names[fist], "missed_prop", gap
            )
