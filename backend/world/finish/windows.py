"""Solves one window for all fighters, and makes its first moments final."""

from collections.abc import Sequence

import numpy as np

from ..body.bridge import Pose
from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import length, matrix_from, rotate, transposed
from ..solver.constraints import FIRM, Pin
from ..solver.solve import MOST_TURN, apply_corrections, corrections_of, ease_towards_held, solve_frames, solve_window
from ..solver.solver import arrays_of
from ..state import STEP_RATE
from .brief import Brief
from .drafts import Draft
from .holds import start_from_reference
from .moments import Window
from .momentum import balanced_hips
from .performers import has_own_mesh, pins_to_skin
from .scenes import Scene

# Radians that each round may turn a joint. The last are less, so that a blade between two limbs comes to rest.
_ROUND_TURNS = MOST_TURN * np.array([1, 1, 1, 1, 1 / 2, 1 / 2, 1 / 4, 1 / 8])
_SETTLED = 0.15  # radians. After a round that turns no joint further, the linear model is good to a few millimetres
_SKIN_ROUNDS = 3
_MOST_LEAN = 0.15  # leg lengths that a struck part comes to meet a blow
_LEAN_SOFTNESS = 20 * FIRM


def finish_window(brief: Brief, window: Window) -> None:
    """Write the window's final poses into the drafts."""
    seconds = brief.moments.steps[window.knots] / STEP_RATE
    scene, references = _opening_scene(brief, window, seconds)
    debts = [np.zeros((*freedom.shape, 3)) for freedom in scene.freedoms]
    _solve_rounds(scene, seconds, references, debts, set(range(len(brief.drafts))))
    _solve_rounds(scene, seconds, references, debts, _lean_into_hits(scene))
    for _ in range(_SKIN_ROUNDS):
        _solve_rounds(scene, seconds, references, debts, _refine_touches(scene))

    poses = []
    for draft, solved in zip(brief.drafts, scene.poses, strict=True):
        poses.append(_between_knots(draft, window, brief.moments.steps, solved))
    freedoms = [draft.freedom[window.final].astype(float) for draft in brief.drafts]
    final = Scene(brief, window.final, poses, freedoms, window.last_step)
    final.refined = {touch: pins for touch, pins in scene.refined.items() if touch in final.touches}
    final.leaning = {touch: pin for touch, pin in scene.leaning.items() if touch in final.touches}
    _make_exact(final)
    for draft, solved in zip(brief.drafts, final.poses, strict=True):
        draft.poses.put(window.final, solved.as_stored())  # so that a run can start again from the take's own poses


def _opening_scene(brief: Brief, window: Window, seconds: Array) -> tuple[Scene, list[Pose]]:
    """The knots, with the fixed ones as they were made final, and the others eased towards all that is held.

    Each fighter's reference on those knots comes too, with its hips shifted for balance.
    """
    poses, freedoms, references = [], [], []
    for draft, momentum in zip(brief.drafts, brief.momenta, strict=True):
        reference = draft.reference[window.knots]
        start = start_from_reference(draft, window.knots)
        start.put(slice(window.fixed), draft.poses[window.knots[: window.fixed]])
        freedom = draft.freedom[window.knots].astype(float)
        freedom[: window.fixed] = 0.0
        if momentum:
            reference.hips[:] = balanced_hips(momentum, draft, window.knots, reference, start, freedom[:, ROOT] == 0)
        poses.append(start)
        freedoms.append(freedom)
        references.append(reference)
    _shift_burdens(brief, window, references)
    for start, freedom, reference in zip(poses, freedoms, references, strict=True):
        is_free = freedom[:, ROOT] > 0
        start.hips[is_free] = reference.hips[is_free]
        ease_towards_held(seconds, freedom, arrays_of(reference), arrays_of(start))
    return Scene(brief, window.knots, poses, freedoms, window.last_step), references


def _shift_burdens(brief: Brief, window: Window, references: Sequence[Pose]) -> None:
    """Shift the hips of each body that is carried as those of its carrier are, in the `references`."""
    for burden in brief.burdens:
        carrier, carried = references[burden.carrier], references[burden.carried]
        shifts = carrier.hips - brief.drafts[burden.carrier].reference.hips[window.knots]
        into_theirs = transposed(matrix_from(carried.rotations[:, ROOT])) @ matrix_from(carrier.rotations[:, ROOT])
        shifted = brief.drafts[burden.carried].reference.hips[window.knots] + rotate(into_theirs, shifts)
        carried.hips[:] += burden.shares(brief.moments.steps[window.knots])[:, None] * (shifted - carried.hips)


def _solve_rounds(
    scene: Scene, seconds: Array, references: Sequence[Pose], debts: Sequence[Array], unsettled: set[int]
) -> None:
    """Solve the `unsettled` fighters round by round, each against the others as they stand, until none moves much."""
    for most_turn in _ROUND_TURNS.tolist():
        if not unsettled:
            return
        for index in _lightest_first(scene):
            if index not in unsettled or not scene.may_move[index]:
                continue
            solver = scene.brief.drafts[index].solver_on(scene.frames, scene.has_loose_weapon[index])
            largest = solve_window(
                solver.figure,
                solver.floor,
                scene.constraints(index),
                seconds,
                arrays_of(references[index]),
                arrays_of(scene.poses[index]),
                debts[index],
                most_turn,
            )
            scene.moved(index)
            if largest < _SETTLED and not scene.missed_hits(index):
                unsettled.remove(index)
            else:
                unsettled.update(other for other in scene.neighbours[index] if scene.follows_others(other))


def _lightest_first(scene: Scene) -> list[int]:
    drafts = scene.brief.drafts
    return sorted(range(len(drafts)), key=lambda index: drafts[index].skeleton.volume)


def _lean_into_hits(scene: Scene) -> set[int]:
    """Where an attacker at full stretch falls short of a keyed hit, bring the struck part the rest of the way.

    Returns the fighters that must move for it.
    """
    moving = set()
    for attacker in range(len(scene.poses)):
        for touch, gap in scene.missed_hits(attacker).items():
            target = scene.brief.drafts[touch.on]
            frame = scene.frame_of(touch.row)
            points = target.solver.points(scene.poses[touch.on][frame])
            joint = touch.parts[int(length(points[list(touch.parts)] - gap.point).argmin())]
            metres = min(gap.metres, _MOST_LEAN * target.skeleton.leg_length)
            scene.leaning[touch] = Pin(frame, joint, points[joint] + metres * np.array(gap.normal), _LEAN_SOFTNESS)
            moving |= {attacker, touch.on}
    return moving


def _refine_touches(scene: Scene) -> set[int]:
    """Where a keyed hit involves a user's mesh, aim it at that mesh. Returns the attackers that must move for it."""
    attackers = set()
    for touch in scene.touches:
        attacker = scene.brief.drafts[touch.by].body
        target = scene.brief.drafts[touch.on].body
        if not (touch.is_keyed and (has_own_mesh(attacker) or has_own_mesh(target))):
            continue
        frame = scene.frame_of(touch.row)
        if pins := pins_to_skin(
            attacker, scene.poses[touch.by][frame], target, scene.poses[touch.on][frame], touch, frame
        ):
            scene.refined[touch] = pins
            attackers.add(touch.by)
    return attackers


def _between_knots(draft: Draft, window: Window, steps: Array, solved: Pose) -> Pose:
    """The poses of the window's final rows: the draft's, with corrections on a curve through those of the knots."""
    places = np.searchsorted(window.knots, window.final)
    if np.array_equal(window.knots[places], window.final):
        return solved[places]
    corrections = corrections_of(arrays_of(draft.reference[window.knots]), arrays_of(solved))
    poses = start_from_reference(draft, window.final)
    between = _on_curve(steps[window.knots], corrections, steps[window.final])
    apply_corrections(between, draft.freedom[window.final].astype(float), arrays_of(poses))
    return poses


def _on_curve(times: Array, values: Array, wanted: Array) -> Array:
    """Hermite's cubic through `values` (K, P, 3) at these `times`, read at the `wanted` times."""
    slopes = np.gradient(values, times, axis=0)
    before = np.clip(np.searchsorted(times, wanted) - 1, 0, len(times) - 2)
    span = np.diff(times)[before, None, None]
    t = (wanted - times[before])[:, None, None] / span
    rise = values[before + 1] - values[before]
    bend = (1 - t) * (span * slopes[before] - rise) - t * (span * slopes[before + 1] - rise)
    return values[before] + t * rise + t * (1 - t) * bend


def _make_exact(scene: Scene) -> None:
    """Solve each frame alone for what is firm. Fighters that follow others go again, once those have moved."""
    order = _lightest_first(scene)
    for index in [*order, *(each for each in order if scene.follows_others(each))]:
        draft, constraints = scene.brief.drafts[index], scene.constraints(index)
        for is_empty_handed in (False, True) if scene.has_loose_weapon[index] else (False,):
            solver = draft.solver_on(scene.frames, is_empty_handed)
            is_chosen = draft.is_empty_handed[scene.rows, None] == is_empty_handed
            only_those = constraints._replace(freedom=constraints.freedom * is_chosen)
            solve_frames(solver.figure, solver.floor, only_those, arrays_of(scene.poses[index]), soft=False)
        scene.moved(index)
