"""The fingers of a user's rig in a grab."""

import numpy as np
from controls.polishing import curves
from mathutils import Quaternion
from own_rigs import add_rig, played


def test_fingers_close_but_for_one_that_is_posed_and_have_no_keys_once_the_grab_is_gone(addon, fight, scene, shared):
    fight.change_fighter("monster", body="hunter")
    fight.settings.monster.start.location.y = -2
    fight.use_rig("hunter", rig := add_rig(shared, "rigs/unreal_names_male.glb"))
    relaxed, pointing = rig.pose.bones["middle_02_l"].rotation_quaternion.copy(), Quaternion((1, 0, 0), 0.05)
    rig.pose.bones["index_02_l"].rotation_quaternion = pointing
    fight.grab("hunter", 30, 45, "monster")
    for fight.settings.seed in (0, 1):  # the second take finds the fingers as the first has them
        scene.frame_set(35)
        fight.simulate()
        wrist, tip = played(scene, rig, ["hand_l", "middle_03_l"]).swapaxes(0, 1)
        spans = np.linalg.norm(tip - wrist, axis=1)
        assert spans[29:45].max() < 0.75 * spans[0] and abs(spans[-1] - spans[0]) < 1e-3
    scene.frame_set(35)
    fight.remove_keys("hunter", 30, 30, "grab")
    fight.simulate()
    assert not curves(addon, addon.baking.take_player(rig), "middle_02_l")
    assert rig.pose.bones["middle_02_l"].rotation_quaternion.rotation_difference(relaxed).angle < 1e-3
    assert rig.pose.bones["index_02_l"].rotation_quaternion == pointing
