"""The default hunter: an armoured figure with a sword, moved by Cat Prisbrey's melee clips."""

from ...world.body.ways import GREATSWORD, SHIELD, SWORD
from ..rigs.recipe import Cut, Gesture, Joint, Move, Ornament, Recipe, quarter_turn

STEEL = (0.50, 0.54, 0.60)
BLADE = (0.88, 0.90, 0.94)
CLOTH = (0.03, 0.10, 0.42)
LEATHER = (0.09, 0.045, 0.02)
BRASS = (0.75, 0.48, 0.08)
PLUME = (0.70, 0.03, 0.03)
SHADOW = (0.01, 0.01, 0.015)

_JOINTS = (
    Joint("hips", "root", "DEF-hips", 0.125),
    Joint("spine_1", "hips", "DEF-spine.001", 0.13),
    Joint("spine_2", "spine_1", "DEF-spine.002", 0.135, CLOTH, squash=(1.0, 1.0, 0.85)),
    Joint("chest", "spine_2", "DEF-spine.003", 0.16, STEEL, squash=(1.0, 1.0, 0.85)),
    Joint("back", "chest", "DEF-spine.003", 0.05, at=(0.0, 1.36, -0.13)),
    Joint("neck", "chest", "DEF-neck", 0.10),
    Joint("head", "neck", "DEF-head", 0.06, LEATHER),
    Joint("crown", "head", "DEF-head", 0.115, at=(0.0, 1.71, 0.015)),
    Joint("face", "head", "DEF-head", 0.04, at=(0.0, 1.63, 0.11)),
    Joint("shoulder.L", "chest", "DEF-shoulder.L", 0.06),
    Joint("upper_arm.L", "shoulder.L", "DEF-upper_arm.L", 0.09),
    Joint("forearm.L", "upper_arm.L", "DEF-forearm.L", 0.06, CLOTH),
    Joint("hand.L", "forearm.L", "DEF-hand.L", 0.055, STEEL),
    Joint("fist.L", "hand.L", "DEF-hand.L", 0.045, LEATHER, at=(0.83, 1.435, -0.065)),
    Joint("thumb.L", "hand.L", "DEF-hand.L", 0.02, LEATHER, at=(0.785, 1.42, 0.005)),
    Joint("thigh.L", "hips", "DEF-thigh.L", 0.095),
    Joint("shin.L", "thigh.L", "DEF-shin.L", 0.09, CLOTH),
    Joint("foot.L", "shin.L", "DEF-foot.L", 0.065, STEEL),
    Joint("toe.L", "foot.L", "DEF-foot.L", 0.04, LEATHER, at=(0.089, 0.04, 0.13)),
    Joint("heel.L", "foot.L", "DEF-foot.L", 0.04, LEATHER, at=(0.089, 0.04, -0.075)),
)

_WEAPON = (
    Joint("weapon_base", "hand.R", "DEF-hand.R", 0.02, at=(-0.82, 1.43, 0.02)),
    Joint("weapon_tip", "weapon_base", "DEF-hand.R", 0.03, at=(-0.82, 1.43, 1.07)),
)

_ORNAMENTS = (
    Ornament("hips", (-0.045, 0.94, -0.015), (0.045, 0.94, -0.015), (0.115, 0.115), LEATHER),
    Ornament("spine_1", (-0.02, 1.04, -0.018), (0.02, 1.04, -0.018), (0.135, 0.135), BRASS, (1.0, 0.3, 0.95)),
    Ornament("chest", (-0.06, 1.375, -0.01), (0.06, 1.375, -0.01), (0.125, 0.125), STEEL),
    Ornament("chest", (0.0, 1.38, 0.105), (0.0, 1.28, 0.125), (0.045, 0.02), BRASS, (1.0, 1.0, 0.5)),
    Ornament("head", (0.0, 1.63, 0.025), (0.0, 1.71, 0.015), (0.098, 0.108), STEEL),
    Ornament("head", (-0.04, 1.68, 0.098), (0.04, 1.68, 0.098), (0.028, 0.028), SHADOW, (1.0, 0.55, 1.0)),
    Ornament("head", (0.0, 1.81, 0.03), (0.0, 1.76, -0.09), (0.03, 0.05), PLUME, (0.5, 1.0, 1.0)),
    Ornament("upper_arm.L", (0.19, 1.455, -0.055), (0.29, 1.45, -0.065), (0.088, 0.068), STEEL),
    Ornament("thigh.L", (0.10, 0.90, 0.005), (0.10, 0.76, 0.008), (0.094, 0.088), STEEL),
    Ornament("shin.L", (0.089, 0.54, 0.02), (0.089, 0.50, 0.015), (0.06, 0.055), BRASS),
    Ornament("foot.L", (0.089, 0.04, -0.075), (0.089, 0.04, 0.13), (0.04, 0.04), LEATHER, (1.3, 1.0, 1.0)),
    Ornament("weapon_base", (-0.82, 1.43, -0.15), (-0.82, 1.43, 0.02), (0.02, 0.016), LEATHER),
    Ornament("weapon_base", (-0.91, 1.43, 0.025), (-0.73, 1.43, 0.025), (0.018, 0.018), BRASS),
    Ornament("weapon_base", (-0.82, 1.43, 0.06), (-0.82, 1.43, 0.95), (0.038, 0.03), BLADE, (1.0, 0.45, 1.0)),
    Ornament("weapon_base", (-0.82, 1.43, 0.95), (-0.82, 1.43, 1.085), (0.03, 0.004), BLADE, (1.0, 0.45, 1.0)),
)

_UPRIGHT = Gesture(turns={"spine_1": {0.0: (-16.0, 0.0, 0.0)}, "head": {0.0: (10.0, 0.0, 0.0)}})
_LYING = Cut("Die1", (1.0, 1.0), 0.4)

_MOVES = (
    Move(0, "idle", "idle", "LightIdle"),
    Move(1, "walk", "travel", "root-LightWalking", seconds=1.15),
    Move(2, "run", "travel", "root-LightRunning", seconds=0.65),
    Move(3, "sprint", "travel", "root-Sprint"),
    Move(4, "backpedal", "travel", "root-LightWalking", seconds=1.05, backwards=True),
    Move(5, "strafe_left", "travel", "root-LightStrafeLwalk"),
    Move(6, "strafe_right", "travel", "root-LightStrafeRwalk"),
    Move(7, "run_left", "travel", "root-LightStrafeL"),
    Move(8, "run_right", "travel", "root-LightStrafeR"),
    Move(9, "roll", "dodge", "root-Roll", seconds=0.95),
    Move(10, "roll_left", "dodge", "root-RollBarrelL", seconds=0.95),
    Move(11, "roll_right", "dodge", "root-RollBarrelR", seconds=0.95),
    Move(12, "slash", "attack", "root-Slash1", strikes="weapon_tip"),
    Move(13, "backhand", "attack", "root-Slash2", strikes="weapon_tip"),
    Move(14, "slash_finisher", "attack", "root-Slash3", strikes="weapon_tip"),
    Move(15, "stab", "attack", "root-Stab1", strikes="weapon_tip"),
    Move(16, "uppercut", "attack", "root-SlashUppercut", strikes="weapon_tip"),
    Move(17, "heavy", "attack", "root-Heavy1", strikes="weapon_tip"),
    Move(18, "heavy_spin", "attack", "root-HeavySpin", strikes="weapon_tip"),
    Move(19, "guard", "guard", "Guarding", mirrored=True),  # the source raises a shield arm; ours is the sword's
    Move(20, "parry", "display", "GuardParry", mirrored=True),
    Move(21, "flinch", "reaction", "root-Hurt1", seconds=0.6),
    Move(22, "stagger", "reaction", "root-Parried"),
    Move(23, "death", "death", "Die1"),
    Move(24, "run_back", "travel", "root-LightRunning", seconds=0.8, backwards=True, gesture=_UPRIGHT),
    Move(25, "turn_left", "turn", "LightIdle", seconds=0.9, gesture=quarter_turn(1, 0.9, 0.09)),
    Move(26, "turn_right", "turn", "LightIdle", seconds=0.9, gesture=quarter_turn(-1, 0.9, 0.09)),
    Move(27, "roll_back", "dodge", "root-Roll", seconds=1.05, backwards=True),
    Move(28, "heavy_backhand", "attack", "root-Heavy2", strikes="weapon_tip"),
    Move(29, "block", "display", "GuardBlocked", mirrored=True),
    Move(30, "knock_down", "fall", (Cut("root-Hurt1", (0.0, 0.5), 0.3), Cut("Die1", (0.55, 1.0), 0.7), _LYING)),
    Move(31, "get_up", "rise", (Cut("Die1", (1.0, 0.74), 0.6), Cut("LandHard", (0.4, 1.0), 0.9))),
)

_SHIELD_BASH = Move(32, "shield_bash", "attack", "root-ShieldBash", strikes="hand.L")
_WITH_SHIELD = (
    Move(19, "guard", "guard", "Guarding"),
    Move(20, "parry", "display", "GuardParry"),
    Move(29, "block", "display", "GuardBlocked"),
)
_WAYS = {
    **dict.fromkeys(("slash", "backhand", "stab", "uppercut"), (SWORD,)),
    **dict.fromkeys(("slash_finisher", "heavy", "heavy_backhand", "heavy_spin"), (SWORD, GREATSWORD)),
    **dict.fromkeys(("parry", "block"), (SWORD, GREATSWORD)),
    "shield_bash": (SHIELD,),
}

HUNTER_RECIPE = Recipe(
    body="hunter",
    source="prisbrey_melee.glb",
    credit="Hunter clips and proportions: Cat Prisbrey, Cats-Godot4-Modular-Souls-like-Template (public domain)",
    scale=1.0,
    sides=(".L", ".R"),
    joints=_JOINTS,
    weapon=_WEAPON,
    leg=("thigh.L", "shin.L", "foot.L", "foot.L", "toe.L"),
    arm=("upper_arm.L", "forearm.L", "hand.L"),
    swings=("neck", "head", "upper_arm.L", "forearm.L", "hand.L", "weapon_base"),
    key_joints=("hips", "head", "weapon_tip", "hand.L", "shin.L", "toe.L", "heel.L"),
    ornaments=_ORNAMENTS,
    moves=_MOVES,
    own_moves=(_SHIELD_BASH,),
    performances=tuple((SHIELD, move) for move in _WITH_SHIELD),
    ways=_WAYS,
)
