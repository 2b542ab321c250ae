"""Starts new networks from a pack's, so that training need only learn what has changed."""

import numpy as np
import torch

from ...networks.pair.networks import PairNetworks
from ...world.body.bodies import Body
from ...world.state import POINTS


def same_skeleton(one: Body, other: Body) -> bool:
    return one.skeleton.names == other.skeleton.names and np.allclose(one.skeleton.rest, other.skeleton.rest, atol=1e-3)


@torch.no_grad()
def inherit(new: PairNetworks, old: PairNetworks) -> None:
    """Call it once `new` has its own statistics. A body that has changed keeps those, and starts with no actions."""
    ours, theirs = new.state_dict(), old.state_dict()
    per_body = ("_table", "choice_heads", "contact_head", "pose_gpt.mean", "pose_gpt.spread")
    for name in (name for name in ours if not any(part in name for part in per_body)):
        ours[name].copy_(theirs[name])
    first = 0
    for index, (body, before) in enumerate(zip(new.cast, old.cast, strict=True)):
        columns = slice(first, first + 3 * (POINTS[index] - 1))  # this body's, in a pose
        first = columns.stop
        if not same_skeleton(body, before) or len(body.skeleton.legs) != len(before.skeleton.legs):
            new.pose_gpt.pose_head.weight[columns] = new.pose_gpt.last_pose.weight[:, columns] = 0.0
            continue
        for name in ("pose_gpt.mean", "pose_gpt.spread"):
            ours[name][columns] = theirs[name][columns]
        feet = [
            slice(start := sum(len(b.skeleton.legs) for b in each.cast[:index]), start + len(body.skeleton.legs))
            for each in (new, old)
        ]
        for part in ("weight", "bias"):
            ours[f"pose_gpt.contact_head.{part}"][feet[0]] = theirs[f"pose_gpt.contact_head.{part}"][feet[1]]
        places = {(action.name, action.seconds): place for place, action in enumerate(before.actions)}
        for place, action in enumerate(body.actions):
            if (was := places.get((action.name, action.seconds))) is not None:
                _copy_action(new, old, index, place, was)


def new_moves(new: PairNetworks, old: PairNetworks) -> list[list[int]]:
    """Per body, the places of the actions that `inherit` has nothing for."""
    known = [{(action.name, action.seconds) for action in body.actions} for body in old.cast]
    return [
        [place for place, action in enumerate(body.actions) if (action.name, action.seconds) not in own]
        for body, own in zip(new.cast, known, strict=True)
    ]


def _copy_action(new: PairNetworks, old: PairNetworks, body: int, place: int, was: int) -> None:
    for part in ("weight", "bias"):
        name = f"action_gpt.choice_heads.{body}.{part}"
        new.get_parameter(name)[place] = old.get_parameter(name)[was]
    for name in ("action_gpt.actions", "action_gpt.chosen", "pose_gpt.actions"):
        ours, theirs = (each.get_submodule(f"{name}.{body}") for each in (new, old))
        ours.get_parameter("action_table")[place] = theirs.get_parameter("action_table")[was]
        starts = int(ours.get_buffer("first_knot")[place]), int(theirs.get_buffer("first_knot")[was])
        rows = [slice(start, start + int(ours.get_buffer("spans")[place]) + 1) for start in starts]
        ours.get_parameter("knot_table")[rows[0]] = theirs.get_parameter("knot_table")[rows[1]]
