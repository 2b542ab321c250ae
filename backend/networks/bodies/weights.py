"""Reads a body's weights without torch, and checks that they are the ones that its networks need."""

import numpy as np
import safetensors.numpy

from ...world.body.bodies import Body
from ...world.fighters.awareness import AWARENESS_SIZE
from ...world.geometry.arrays import Array
from .config import BodyConfig, NetworkSize
from .encoding import ROOT_OUTPUTS, SENSED_SIZE, TIMING_SIZE, Knots, pose_input_size, pose_size

Shapes = dict[str, tuple[int, ...]]
_POSE_INPUTS = "pose.numbers.weight"


def read_weights(data: bytes, config: BodyConfig, body: Body) -> dict[str, Array]:
    """Return the float32 arrays in a safetensors file, or raise ValueError if a name or a shape is not the body's.

    The compiled networks check no bounds, so a wrong shape would make them read outside an array.
    """
    weights = _with_all_inputs(safetensors.numpy.load(data), body)
    found = {name: array.shape for name, array in weights.items()}
    if found != weight_shapes(config, body):
        raise ValueError(f"these are not the weights of the {body.name}'s networks")
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _with_all_inputs(weights: dict[str, Array], body: Body) -> dict[str, Array]:
    """The PoseGPT of a version 2 pack reads neither a style nor its last pose. With weights of 0 it plays as it did."""
    inputs = weights.get(_POSE_INPUTS)
    if inputs is None or inputs.shape[1:] != (SENSED_SIZE,):
        return weights
    added = pose_input_size(body.skeleton) - SENSED_SIZE
    return {**weights, _POSE_INPUTS: np.pad(inputs, [(0, 0), (0, added)])}


def weight_shapes(config: BodyConfig, body: Body) -> Shapes:
    """Return the name and the shape of every array that training stores for `BodyNetworks`."""
    return _action_shapes(config.action, body) | _pose_shapes(config.pose, body)


def _action_shapes(size: NetworkSize, body: Body) -> Shapes:
    width = size.width
    return {
        **_trunk_shapes("action", size, body, AWARENESS_SIZE),
        **_linear_shapes("action.choices", width, len(body.actions)),
        **_linear_shapes("action.root_in", 2 * width + AWARENESS_SIZE + TIMING_SIZE, 2 * width),
        **_linear_shapes("action.root_middle", 2 * width, width),
        **_linear_shapes("action.root_out", width, ROOT_OUTPUTS),
    }


def _pose_shapes(size: NetworkSize, body: Body) -> Shapes:
    outputs = pose_size(body.skeleton)
    return {
        **_trunk_shapes("pose", size, body, pose_input_size(body.skeleton)),
        **_linear_shapes("pose.direct", size.width, outputs),
        **_linear_shapes("pose.head", size.width, outputs),
        "pose.spread": (outputs,),
    }


def _trunk_shapes(network: str, size: NetworkSize, body: Body, inputs: int) -> Shapes:
    width = size.width
    shapes = _linear_shapes(f"{network}.numbers", inputs, width)
    shapes[f"{network}.knot_table"] = (Knots(body.actions, size.knots_per_second).count, width)
    for index in range(size.layers):
        block = f"{network}.blocks.{index}"
        shapes[f"{block}.lag_table"] = (size.heads, size.window)
        shapes |= _linear_shapes(f"{block}.qkv", width, 3 * width)
        shapes |= _linear_shapes(f"{block}.out", width, width)
        shapes |= _linear_shapes(f"{block}.up", width, 2 * width)
        shapes |= _linear_shapes(f"{block}.down", 2 * width, width)
    return shapes


def _linear_shapes(name: str, inputs: int, outputs: int) -> Shapes:
    return {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
