import pytest

from marionette_fights.backend.world.body.clip_names import KEYED, SKIP, role_by_name, short_names

NAMES = {
    "idle": ["Idle", "Armature|Fighting Idle", "HeavyIdle.001"],
    "travel": ["Walking_Backwards", "root-LightStrafe45L", "Trot"],
    "turn": ["Turn_Left", "standing turn right 90"],
    "guard": ["Blocking", "Guarding"],
    "attack": ["1H_Melee_Attack_Stab", "root-Heavy2", "Head_But", "Fighting Left Jab"],
    "dodge": ["Dodge_Left", "root-Roll45L"],
    "reaction": ["Hit_A", "root-Hurt1"],
    "fall": ["KnockedDown"],
    "rise": ["Lie_StandUp", "lay_to_idle", "Getting Up"],
    "death": ["Die1", "Death_B"],
    "fly": ["Fly Flap", "Fly Glide", "Dragon_Flying", "Flap"],
    KEYED: ["Block_Hit", "Jump_Idle", "Fly Attack", "HurtIdle"],
    SKIP: ["T-Pose", "TPose", "Death_A_Pose", "Sit_Chair_StandUp", "Lie_Idle", "2H_Ranged_Shoot"],
    None: ["Take 001", "White Soldier", "Drunk Troll"],  # words that merely hold "hit", "die", "run" and "roll"
}


@pytest.mark.parametrize(("role", "names"), NAMES.items())
def test_a_name_suggests_a_role(role, names):
    assert {name: role_by_name(name) for name in names} == dict.fromkeys(names, role)


def test_a_shared_prefix_goes_unless_it_is_the_role():
    assert list(short_names(["Raptor_Idle", "Rig|Raptor_AttackLow"]).values()) == ["idle", "attack_low"]
    assert list(short_names(["Attack_A", "Attack_B"]).values()) == ["attack_a", "attack_b"]
