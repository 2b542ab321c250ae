import io
import json
from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.archives import unpack_arrays
from marionette_fights.backend.errors import MarionetteError, TakeError
from marionette_fights.backend.files import staged
from marionette_fights.backend.world.body.bridge import pose_points, world_points
from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.take.take import Take, load_take, save_take


def with_hunter(take, **changes):
    return replace(take, bodies=(take.bodies[0], replace(take.bodies[1], **changes)))


def test_the_file_has_the_documented_arrays(take, tmp_path):
    save_take(take, tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz", allow_pickle=False) as file:
        steps = {"state": (276,), "actions": (2,), "monster": (54, 3), "hunter": (32, 3), "weapon": (2, 3)}
        assert all(file[name].shape == (121, *shape) for name, shape in steps.items())
        assert all(file[f"scene_{name}"].shape == (180, *steps[name]) for name in ("monster", "hunter", "weapon"))
        assert file["frames"].tolist() == list(range(11, 191))
        assert world_points(file["state"], file["origins"][1], 1)[:, :32] == pytest.approx(file["hunter"], abs=1e-9)
        meta = json.loads(str(file["meta"]))
    assert meta["version"] == 3
    assert [len(meta["hunter"][name]) for name in ("joints", "parents", "radii", "feet", "foot_heights")] == [
        32
    ] * 3 + [2] * 2
    again = load_take(tmp_path / "a.npz")
    assert again.choreography == take.choreography
    for body, played in zip(again.cast, again.bodies, strict=True):
        assert np.allclose(pose_points(body.skeleton, played.scene_pose), played.scene_points, atol=1e-9)


def test_a_step_is_a_pose_in_rotations_and_the_state_follows_from_it(brawl):
    again = Take.from_bytes(brawl.to_bytes())
    for index, (body, played) in enumerate(zip(again.cast, again.bodies, strict=True)):
        joints = pose_points(body.skeleton, played.pose)
        assert np.array_equal(played.pose.rotations, brawl.bodies[index].pose.rotations)
        assert world_points(again.state, again.origins[index], index, again.layout) == pytest.approx(joints, abs=1e-5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"meta": '{"version": 99}'}, "newer"),
        ({"meta": "{}"}, "lacks 'version'"),
        ({"state": np.zeros((3, 276))}, "'state' is not 121 x 276"),
        ({"origins": np.full((2, 3), np.nan)}, "finite"),
        ({"state": np.array([{}], object)}, "not a readable take"),
    ],
)
def test_damaged_takes_are_refused(take, change, words):
    np.savez(file := io.BytesIO(), **{**unpack_arrays(take.to_bytes()), **change})
    with pytest.raises(TakeError, match=words):
        Take.from_bytes(file.getvalue())


def test_truncated_takes_are_refused(take):
    data = take.to_bytes()
    for size in (0, 2, 100, len(data) // 2, len(data) - 30):
        with pytest.raises(TakeError, match="simulate it again"):
            Take.from_bytes(data[:size])


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(MarionetteError, match="No space"), staged(tmp_path / "a") as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_a_planted_penetration_is_reported_at_its_frames_and_size(take):
    assert not [problem for problem in build_report(take).problems if problem.kind == "penetration"]
    points = take.bodies[1].scene_points.copy()
    points[5:8, 1:, 1] -= 0.3
    report = build_report(with_hunter(take, scene_points=points))
    [problem] = [problem for problem in report.problems if problem.kind == "penetration"]
    assert (problem.frames, problem.body) == ((16, 18), "hunter") and problem.joint.startswith(("foot", "toe", "heel"))
    slope = take.terrain.ground(points[5:8, 0], 0.0).normal[:, 1].mean()  # depth is taken square to the ground
    assert problem.size == pytest.approx(0.3 * slope, abs=0.01)
    assert report.measures["penetrating_frames"] == {"monster": 0, "hunter": pytest.approx(3 / 180)}


def test_sliding_stretching_and_popping_show_in_the_measures(play):
    idle = {"actions": [{"frame": 0, "action": "idle"}]}
    wary = {**idle, "start": {"at": [0, -0.5]}}  # at ease he would shift his feet
    still = play(frames=[0, 60], fps=20, hunter=wary, monster={**idle, "start": {"at": [0, 4]}})
    points, planted = still.bodies[1].points, still.bodies[1].planted.copy()

    def measured(name, **changes):
        return build_report(with_hunter(still, **changes)).measures[name]["hunter"]

    gliding = points + np.arange(61)[:, None, None] * np.array([0.01, 0, 0])
    assert measured("planted_slide", points=gliding, planted=np.zeros_like(planted)) == pytest.approx(0.2, abs=0.005)
    assert measured("skate", points=gliding) == pytest.approx(0.2, abs=0.005)
    assert measured("bone_stretch", points=points * np.resize([1.01, 0.99], 61)[:, None, None]) == pytest.approx(
        0.01, rel=0.02
    )
    planted[30:, 0] = False
    pose = still.bodies[1].pose
    jumping = replace(pose, root=pose.root + (np.arange(61) >= 30)[:, None] * np.array([0.2, 0, 0]))
    assert (measured("pops", planted=planted), measured("pops", planted=planted, pose=jumping)) == (0, 1)
