"""The hunter's own learned actions, made into clips that play in place, get their travel and their turn back."""

import numpy as np
import pytest

from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.world.body.performers.motions import Motion
from marionette_fights.backend.world.body.performers.moves import move_from
from marionette_fights.backend.world.body.performers.outfit import FIRST_CLIP, Clip
from marionette_fights.backend.world.body.rigs.libraries import library_from

FPS = 40


@pytest.fixture(scope="module")
def in_place(play):
    """Gives one play of an action as a clip's motion, without its root, and the take that it is from."""

    def record(name):
        keys = [{"frame": 1, "action": "idle"}, {"frame": 21, "action": name}]
        take = play(frames=[1, 200], fps=FPS, fighters=[{"body": "hunter", "actions": keys, "weight": 0}])
        body = take.cast[0]
        action, rows = body.actions.find(name), np.arange(20, 20 + round(body.actions.find(name).seconds * FPS) + 1)
        if action.loops:
            wraps = 2 * np.flatnonzero(np.diff(take.progress[15:, 0]) < 0) + 30
            rows = np.arange(wraps[0], wraps[1] + 1) + 7
        pose, seconds = take.bodies[0].scene_pose[rows], (len(rows) - 1) / FPS
        motion = Motion(body.skeleton.rest, body.skeleton.radii, pose.hips, pose.rotations, (0, len(rows)), seconds)
        return motion.to_text(), body, np.linalg.norm(pose.root[-1] - pose.root[0]) / seconds

    return record


def action_of(motion, body, role):
    return move_from(Clip("it", FIRST_CLIP, motion=motion, role=role), "it", body.skeleton, body.skeleton).action


@pytest.mark.parametrize("name", ["walk", "backpedal"])
def test_a_gait_gets_its_velocity_from_its_feet(in_place, name):
    motion, body, speed = in_place(name)
    wanted = speed * np.sign(body.actions.find(name).velocity[1])
    assert action_of(motion, body, "travel").velocity == pytest.approx((0, wanted), abs=0.1 * speed)


@pytest.mark.parametrize(("name", "side"), [("turn_left", 1), ("turn_right", -1)])
def test_a_turn_that_steps_in_place_goes_round_as_its_feet_say(in_place, name, side):
    motion, body, _ = in_place(name)
    assert 45 < side * action_of(motion, body, "turn").turn < 135


def test_a_role_that_the_motion_belies_is_refused(in_place):
    motion, body, _ = in_place("idle")
    for role, message in (("travel", "its feet do not step"), ("turn", "does not turn")):
        with pytest.raises(ChoreographyError, match=message):
            action_of(motion, body, role)


def test_a_clip_whose_name_says_nothing_gets_its_role_from_its_motion(in_place):
    recorded = [in_place(name) for name in ("idle", "walk", "death", "flinch")]
    motions = {f"Take {number}": motion for number, (motion, _, _) in enumerate(recorded)}
    body = recorded[0][1]
    assert [clip.role for clip in library_from(motions, body, body).clips] == ["idle", "travel", "death", None]
