"""Drafts beat lists, plays them, and looks in each take for what its lines say. It never reads the parser's beats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ...networks.dynamics import Dynamics
from ...progress import Progress
from ...simulation.simulate import simulate
from ...training.simulator.record import HELD_OUT
from ...world.beats.draft import draft_fight
from ...world.beats.lines import lines_of_text
from ...world.body.actions.action import Action
from ...world.report.report import Report, problem_report
from ...world.state import STEP_RATE
from ...world.take.take import Contact, Take
from ...world.terrain.arena import rolling_arena
from ...world.terrain.terrain import Terrain
from ..fights import bodies_of
from .beat_lists import BEAT_LISTS

_SEEN_SHARE, _SEEN_LOOP = 0.7, 0.7  # of a one-shot, and seconds of a loop, that must play
_ON_TIME = 1.5  # steps
_ANSWER_STEPS = 3  # after a contact, by which its reaction must be playing
_SLOPE = 12  # degrees, of the hills under every other list
_ROLES_OF_ANSWERS = {
    "flinch": ("reaction",),
    "stagger": ("reaction",),
    "knock_down": ("fall",),
    "death": ("death",),
    "down": ("fall", "death"),
    "dodged": ("dodge",),
    "guarded": ("guard",),
    "parried": ("guard", "display"),
}
_DEFENCES = ("dodged", "guarded", "parried")  # these must be playing as the blow arrives
_FAILURES = ("missed_hit", "unwanted_hit", "lost_key")  # the kinds of problem that tell of a beat


@dataclass(frozen=True)
class Expected:
    """What one line should play."""

    line: int
    by: str
    action: str
    on: str | None = None
    outcome: str | None = None
    part: str | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class _Run:
    """Steps on which one fighter plays one action."""

    action: Action
    steps: range


@dataclass(frozen=True)
class Verdict:
    failed: tuple[Expected, ...]
    unreported: tuple[Expected, ...]  # of those
    unwritten_blows: int  # contacts that make someone react, and that no line asks for


def beats_played(
    dynamics: Dynamics, progress: Progress, count: int = len(BEAT_LISTS), seed: int = 0
) -> dict[str, float]:
    """Return how many beats of the first `count` lists play as written and in order. Every other list is on hills."""
    beats, verdicts = 0, []
    for number, annotated in enumerate(BEAT_LISTS[:count]):
        progress("Beat lists", number / count)
        text, expected = split_list(annotated)
        draft = draft_fight(lines_of_text(text), bodies_of(dynamics))
        terrain = rolling_arena(HELD_OUT + seed + number, _SLOPE) if number % 2 else Terrain.flat()
        take = simulate(dynamics, replace(draft.choreography, seed=seed), terrain)
        verdicts.append(judge(take, expected, draft.warnings))
        beats += len(expected)
    failed = sum(len(verdict.failed) for verdict in verdicts)
    return {
        "lists": float(len(verdicts)),
        "beats": float(beats),
        "share_as_written": 1 - failed / beats,
        "failed": float(failed),
        "failed_unreported": float(sum(len(verdict.unreported) for verdict in verdicts)),
        "unwritten_blows": float(sum(verdict.unwritten_blows for verdict in verdicts)),
    }


def split_list(annotated: str) -> tuple[str, list[Expected]]:
    """Return a list as its author would type it, and what its lines should play."""
    typed, expected = [], []
    for number, line in enumerate(annotated.splitlines(), 1):
        text, _, meaning = line.partition("=>")
        typed.append(text.rstrip())
        if meaning:
            names, _, seconds = meaning.partition("@")
            by, action, on, outcome, part = [*names.split(), "", "", ""][:5]
            struck = (on.replace("_", " ") or None, outcome or None, part or None)
            expected.append(
                Expected(number, by.replace("_", " "), action, *struck, float(seconds) if seconds else None)
            )
    return "\n".join(typed) + "\n", expected


def judge(take: Take, expected: Sequence[Expected], warnings: Sequence[str] = ()) -> Verdict:
    """Look for each beat in the take, at the first play of its action that comes after the beat before it."""
    report = problem_report(take)
    runs = {name: _runs(take, place) for place, name in enumerate(take.names)}
    failed, unreported, meant = [], [], set[Contact]()
    after = -1.0
    for beat in expected:
        plays = [run for run in runs[beat.by] if run.action.name == beat.action]
        run = next((run for run in plays if _moment(take, beat, run) > after), None)
        if run:
            after = _moment(take, beat, run)
            meant.update(_contacts(take, beat, run))
        if run and _is_as_written(take, report, beat, run):
            continue
        failed.append(beat)
        if not _is_reported(take, report, warnings, beat, run):
            unreported.append(beat)
    felt = [each for each in take.contacts if each.outcome in _ROLES_OF_ANSWERS and each not in meant]
    return Verdict(tuple(failed), tuple(unreported), len(felt))


def _runs(take: Take, place: int) -> list[_Run]:
    """List a fighter's plays. A one-shot whose progress falls back has begun again."""
    ids = take.actions[:, place].tolist()
    progress = take.progress[:, place].tolist()
    runs = []
    for identity, group in groupby(range(len(ids)), key=ids.__getitem__):
        action, steps = take.cast[place].actions.find(identity), list(group)
        restarts = [step for step in steps[1:] if not action.loops and progress[step] < progress[step - 1]]
        edges = zip([steps[0], *restarts], [*restarts, steps[-1] + 1], strict=True)
        runs += [_Run(action, range(first, end)) for first, end in edges]
    return runs


def _moment(take: Take, beat: Expected, run: _Run) -> float:
    """Return the step of an attack's impact, or of any other action's start."""
    if not run.action.impact:
        return run.steps[0]
    to_go = run.action.impact.progress - take.progress[run.steps[0], take.names.index(beat.by)]
    return float(run.steps[0] + to_go * run.action.seconds * STEP_RATE)


def _contacts(take: Take, beat: Expected, run: _Run) -> list[Contact]:
    during = [each for each in take.contacts if run.steps.start <= each.step <= run.steps.stop]
    return [each for each in during if (take.names[each.by], take.names[each.on]) == (beat.by, beat.on)]


def _is_as_written(take: Take, report: Report, beat: Expected, run: _Run) -> bool:
    moment = _moment(take, beat, run)
    if beat.seconds is not None and abs(moment - beat.seconds * STEP_RATE) > _ON_TIME:
        return False
    if beat.on is None:
        seen = _SEEN_LOOP if run.action.loops else _SEEN_SHARE * run.action.seconds
        return len(run.steps) >= seen * STEP_RATE
    target = take.names.index(beat.on)
    delay = 0 if beat.outcome in _DEFENCES else _ANSWER_STEPS
    step = min(math.ceil(moment) + delay, len(take.actions) - 1)
    role = take.cast[target].actions.find(int(take.actions[step, target])).role
    if moment > run.steps.stop or role not in _ROLES_OF_ANSWERS.get(beat.outcome or "", (role,)):
        return False
    outcomes = {each.outcome for each in _contacts(take, beat, run)}
    if beat.outcome in ("missed", "dodged"):
        return not outcomes
    wanted = {"knock_down", "death"} if beat.outcome == "down" else {beat.outcome}
    # The report measures the gap to the part that a hit names.
    results = zip(take.choreography.hits, report.hits, strict=True)
    landed = [hit for hit, result in results if result.landed and hit.part == beat.part]
    return bool(outcomes & wanted) and any(
        abs(take.choreography.step_at(hit.frame) - moment) <= _ON_TIME for hit in landed
    )


def _is_reported(take: Take, report: Report, warnings: Sequence[str], beat: Expected, run: _Run | None) -> bool:
    """Say whether a warning names the beat's line, or the problem list has its fighters while it should have played."""
    if any(warning.startswith(f"line {beat.line}:") and "is taken as" not in warning for warning in warnings):
        return True
    problems = [each for each in report.problems if each.kind in _FAILURES and each.body in (beat.by, beat.on)]
    if run is None:
        return any(problem.kind == "lost_key" for problem in problems)
    steps = [take.choreography.step_at(problem.frames[0]) for problem in problems]
    return any(run.steps.start - 1 <= step <= run.steps.stop for step in steps)
