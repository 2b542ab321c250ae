"""The wolf: a four-legged pack hunter about 1 m tall, moved by Mesh2Motion's fox clips."""

from ..rigs.recipe import Cut, Joint, Move, Ornament, Recipe
from .beast_gestures import cry, gait, pivot, recoil, side_step, snap

FUR = (0.20, 0.20, 0.22)
DARK = (0.045, 0.045, 0.055)
PALE = (0.62, 0.60, 0.56)
FANG = (0.90, 0.87, 0.75)
EYE = (1.0, 0.60, 0.02)
DEEP = (0.85, 1.0, 1.0)  # squash

_JOINTS = (
    Joint("hips", "root", "Hips", 0.23, at=(0.0, 1.1, -0.62)),
    Joint("spine", "hips", "Spine_1", 0.23, FUR, (0.0, 1.09, -0.29), squash=DEEP),
    Joint("ribs", "spine", "Spine_2", 0.27, FUR, (0.0, 1.06, 0.02), squash=DEEP),
    Joint("chest", "ribs", "Spine_2.001", 0.31, FUR, squash=DEEP),
    Joint("neck", "chest", "Spine_3", 0.28, FUR, (0.0, 1.16, 0.6), squash=DEEP),
    Joint("head", "neck", "Head", 0.2, FUR, (0.0, 1.32, 1.0)),
    Joint("ear.L", "head", "Head", 0.06, at=(0.15, 1.56, 1.0)),
    Joint("snout", "head", "Head", 0.14, FUR, (0.0, 1.25, 1.43), 0.42),
    Joint("jaw", "head", "Head", 0.06, at=(0.0, 1.19, 1.1)),
    Joint("jaw_tip", "jaw", "Head", 0.075, PALE, (0.0, 1.16, 1.4), 0.5),
    Joint("tail_1", "hips", "Tail_Base", 0.1, FUR, (0.0, 1.14, -0.83)),
    Joint("tail_2", "tail_1", "Tail_Mid", 0.1, FUR),
    Joint("tail_3", "tail_2", "Tail_Mid.001", 0.12, FUR),
    Joint("tail_tip", "tail_3", "Tail_End", 0.11, DARK, taper=0.3),
    Joint("thigh.L", "hips", "Hips", 0.13, at=(0.16, 1.0, -0.67)),
    Joint("shin.L", "thigh.L", "Back_Leg_Lower_L", 0.15, FUR),
    Joint("hock.L", "shin.L", "Back_Leg_Ankle_L", 0.085, FUR),
    Joint("foot.L", "hock.L", "Back_Leg_Foot_L", 0.055, PALE),
    Joint("toe.L", "foot.L", "Back_Leg_Foot_L", 0.05, PALE, (0.16, 0.05, -0.64)),
    Joint("heel.L", "foot.L", "Back_Leg_Foot_L", 0.05, PALE, (0.16, 0.05, -0.75)),
    Joint("shoulder.L", "chest", "Spine_2.001", 0.1, at=(0.12, 1.12, 0.35)),
    Joint("upper_arm.L", "shoulder.L", "Front_Leg_Upper_L", 0.12, FUR),
    Joint("forearm.L", "upper_arm.L", "Front_Leg_Lower_L", 0.11, FUR),
    Joint("paw.L", "forearm.L", "Front_Leg_Ankle_L", 0.065, PALE),
    Joint("claw.L", "paw.L", "Front_Leg_Ankle_L", 0.05, PALE, (0.15, 0.05, 0.5)),
    Joint("pad.L", "paw.L", "Front_Leg_Ankle_L", 0.05, PALE, (0.15, 0.05, 0.39)),
)

_ORNAMENTS = (
    Ornament("chest", (0.0, 0.96, 0.45), (0.0, 1.08, 0.72), (0.22, 0.18), PALE),
    Ornament("ribs", (0.0, 1.2, -0.05), (0.0, 1.24, 0.45), (0.15, 0.17), DARK),
    Ornament("head", (0.11, 1.44, 1.0), (0.17, 1.62, 0.99), (0.07, 0.01), DARK, (1.0, 1.0, 0.5), paired=True),
    Ornament("head", (0.0, 1.27, 1.46), (0.0, 1.265, 1.475), (0.035, 0.03), DARK),
    Ornament("head", (0.095, 1.37, 1.15), (0.085, 1.365, 1.18), (0.026, 0.02), EYE, paired=True),
    Ornament("head", (0.035, 1.21, 1.39), (0.035, 1.15, 1.395), (0.013, 0.003), FANG, paired=True),
)

_LEGS = ((0, 3), (1, 2))  # diagonal pairs

_MOVES = (
    Move(0, "idle", "idle", "Idle", seconds=1.8),
    Move(1, "walk", "travel", "Idle", 0.8, gesture=gait(_LEGS, 0.8, 0.7, 0.08, 0.04)),
    Move(2, "run", "travel", "Run", seconds=0.5),
    Move(3, "back_step", "travel", "Idle", 0.8, gesture=gait(_LEGS, 0.8, -0.55, 0.07, 0.06)),
    Move(4, "bite", "attack", "Idle", 1.1, gesture=snap(_LEGS, 0.5, 14, 0.09), strikes="jaw_tip", impact=0.55),
    Move(5, "low_bite", "attack", "Idle", 1.1, gesture=snap(_LEGS, 0.55, 42, 0.12), strikes="jaw_tip", impact=0.55),
    Move(6, "stalk", "travel", "Sneak"),
    Move(7, "dodge_left", "dodge", "Idle", 0.8, gesture=side_step(_LEGS, 0.5, -0.2, 0.1)),
    Move(8, "dodge_right", "dodge", "Idle", 0.8, gesture=side_step(_LEGS, -0.5, -0.2, 0.1)),
    Move(9, "dodge_back", "dodge", "Idle", 0.8, gesture=side_step(_LEGS, 0.0, -0.6, 0.1)),
    Move(10, "howl", "display", "Idle", 2.6, gesture=cry(2.6, 48)),
    Move(11, "flinch", "reaction", "Idle", 0.7, gesture=recoil(_LEGS, 0.3, 0.08)),
    Move(12, "death", "death", "Death"),
    Move(13, "turn_left", "turn", "Idle", 1.2, gesture=pivot(_LEGS, 1, 1.2, 0.07)),
    Move(14, "turn_right", "turn", "Idle", 1.2, gesture=pivot(_LEGS, -1, 1.2, 0.07)),
    Move(15, "knock_down", "fall", (Cut("Death", (0.0, 1.0), 1.0), Cut("Death", (1.0, 1.0), 0.3))),
    Move(16, "get_up", "rise", (Cut("Death", (1.0, 0.62), 0.4), Cut("Sneak", (0, 0), 0.5), Cut("Idle", (0, 0), 0.5))),
    Move(17, "snarl", "display", "Idle", 1.6, gesture=cry(1.6, -16)),
    Move(18, "trot", "travel", "Idle", 0.55, gesture=gait(_LEGS, 0.55, 1.0, 0.1, 0.06)),
)

WOLF_RECIPE = Recipe(
    body="wolf",
    source="fox.glb",
    credit="Wolf clips and proportions: Mesh2Motion (Scott Petrovic and contributors), fox animations (CC0)",
    scale=0.65,
    sides=("_L", "_R"),
    joints=_JOINTS,
    leg=("thigh.L", "shin.L", "hock.L", "foot.L", "toe.L"),
    more_legs=(("upper_arm.L", "forearm.L", "paw.L", "paw.L", "claw.L"),),
    arm=(),
    swings=("neck", "head", "jaw", "tail_1", "tail_2", "tail_3"),
    key_joints=("hips", "jaw_tip", "tail_tip", "toe.L", "heel.L", "claw.L", "pad.L"),
    ornaments=_ORNAMENTS,
    moves=_MOVES,
)
