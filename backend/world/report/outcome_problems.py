"""Whether a fight ends as its outcome says."""

import numpy as np

from ..body.skeleton import HIPS
from ..choreography.fighters import winners_of
from ..take.take import Take
from .problem import Problem

_ON_TIME = 2.0  # seconds


def outcome_problems(take: Take) -> list[Problem]:
    """Each loser who is still alive a while after the outcome's frame, or at the end of the take."""
    timing = take.choreography
    if timing.outcome is None or not take.frames[0] <= timing.outcome.frame <= take.frames[-1]:
        return []
    last = min(timing.outcome.frame + round(_ON_TIME * timing.fps), int(take.frames[-1]))
    winners, problems = winners_of(timing), []
    for index, body in enumerate(take.cast):
        deaths = [action.id for action in body.actions.with_role("death")]
        is_dead = np.isin(take.actions[int(timing.step_at(last)), index], deaths)
        is_killed = (
            any(each.on == index and each.outcome == "death" for each in take.contacts) and last == take.frames[-1]
        )
        hips = body.skeleton.names[HIPS]
        if index not in winners and not (is_dead or is_killed):
            problems.append(Problem((timing.outcome.frame, last), take.names[index], hips, "missed_outcome", 1.0))
    return problems
