"""A pose looked up in a library's clips, with no network: what the teacher plays, and PoseGPT's baseline."""

from dataclasses import replace

import numpy as np

from ...world.body.actions.playing import Playing
from ...world.fighters.state import RawPose
from .library import Library


def cross_faded(library: Library, now: Playing, scale: float) -> RawPose:
    """The clips of the actions that show, blended by their shares, for a fighter of that scale."""
    pose = None
    contacts = np.zeros(len(library.body.skeleton.legs))
    shown = 0.0
    for layer, share in reversed(now.layers):
        clip = library.clip_of(layer)
        at = np.array([layer.progress])
        shown += share
        pose = pose.blended(clip.pose_at(at), np.array([share / shown])) if pose else clip.pose_at(at)
        contacts += share * clip.at(clip.contacts, at)[0]
    assert pose is not None
    return RawPose(pose.hips[0] * scale, np.ascontiguousarray(pose.rotations[0]), contacts)


def in_first_performance(now: Playing) -> Playing:
    """The same place in the same actions, for a table that has one clip for each."""
    return now.with_each(lambda each: replace(each, performance=0))
