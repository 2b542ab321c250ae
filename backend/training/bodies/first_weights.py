"""Where a body's networks begin: with the clips in PoseGPT's table, and with all that an earlier body has learned."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...networks.bodies.config import BodyConfig
from ...networks.bodies.encoding import Knots, pose_levers, pose_numbers
from ...networks.bodies.networks import BodyNetworks, PoseGPT
from ...world.body.actions.action import Action
from ...world.body.bodies import Body
from ..clips.library import Library

UNIT = 0.02  # of the leg's length: the joint error that is 1 in PoseGPT's last layer
_KNOT_SPREAD = 0.7  # the standard deviation of a new table
_RIDGE = 1e-2  # keeps the knots of a new clip small, where the layer that reads them hardly does


class Earlier(NamedTuple):
    """A body of the same skeleton and sizes of networks, which has been trained."""

    body: Body
    weights: dict[str, Tensor]


@torch.no_grad()
def first_networks(library: Library, config: BodyConfig, earlier: Earlier | None) -> BodyNetworks:
    networks = BodyNetworks(config, library.body)
    networks.pose.direct.requires_grad_(False)
    if earlier:
        _inherit(networks, library, config, earlier)
    else:
        _start_from_clips(networks.pose, library, config)
    return networks


def _clip_numbers(library: Library, config: BodyConfig) -> Tensor:
    """The pose of the clips at each of PoseGPT's knots."""
    places = Knots(library.body.actions, config.pose.knots_per_second).places
    poses = []
    for action in library.body.actions:
        for performance, clip in enumerate(library.performances(action)):
            progress = np.linspace(0, 1, places[action.id, performance][1] + 1)
            poses.append(pose_numbers(library.body.skeleton, clip.pose_at(progress), clip.at(clip.contacts, progress)))
    return torch.from_numpy(np.concatenate(poses))


def _start_from_clips(network: PoseGPT, library: Library, config: BodyConfig) -> None:
    """The knots begin as the clips' principal components, so that the time goes into what a table cannot do."""
    skeleton = library.body.skeleton
    spread = torch.from_numpy(UNIT * skeleton.leg_length / pose_levers(skeleton)).half().float()
    numbers = _clip_numbers(library, config) / spread
    left, sizes, right = torch.linalg.svd(numbers - numbers.mean(0), full_matrices=False)
    count = min(len(sizes), config.pose.width)
    shares = sizes[:count].sqrt().clamp(min=1e-3)
    knots = left[:, :count] * shares
    mixing = torch.linalg.qr(torch.randn(config.pose.width, count)).Q.T  # spreads the components over the whole width
    gain = _KNOT_SPREAD / (knots @ mixing).std()
    network.spread.copy_(spread)
    network.knot_table.copy_(gain * knots @ mixing)
    network.direct.weight.copy_((mixing.T @ (shares[:, None] * right[:count])).T / gain)
    network.direct.bias.copy_(numbers.mean(0))
    network.head.weight.zero_()
    network.head.bias.zero_()


def _inherit(networks: BodyNetworks, library: Library, config: BodyConfig, earlier: Earlier) -> None:
    """Take over every weight that still has its meaning. PoseGPT's knots for anything new are fitted to its clip."""
    own, actions = networks.state_dict(), library.body.actions
    by_action = ("action.choices.weight", "action.choices.bias")
    tables = {"action.knot_table": config.action, "pose.knot_table": config.pose}
    for name, weights in earlier.weights.items():
        if name not in by_action and name not in tables:
            own[name].copy_(weights)

    pose = networks.pose
    wanted = _clip_numbers(library, config) / pose.spread - pose.direct.bias
    reading = pose.direct.weight
    pose.knot_table.copy_(wanted @ torch.linalg.solve(reading @ reading.T + _RIDGE * torch.eye(len(reading)), reading))
    for old in earlier.body.actions:
        new = next((each for each in actions if _is_same(each, old)), None)
        if new is None:
            continue
        for name in by_action:
            own[name][actions.index(new)] = earlier.weights[name][earlier.body.actions.index(old)]
        for name, size in tables.items():
            ours, theirs = (Knots(each, size.knots_per_second).places for each in (actions, earlier.body.actions))
            for performance, (mark, old_mark) in enumerate(zip(new.marks, old.marks, strict=False)):
                if mark == old_mark:
                    (first, spans), (old_first, _) = ours[new.id, performance], theirs[old.id, performance]
                    own[name][first : first + spans + 1] = earlier.weights[name][old_first : old_first + spans + 1]


def _is_same(one: Action, other: Action) -> bool:
    """Whether two actions are made of the same clip, as far as their descriptions tell."""
    is_alike = np.allclose(one.velocity, other.velocity, atol=1e-2)
    return is_alike and (one.id, one.role, one.seconds) == (other.id, other.role, other.seconds)
