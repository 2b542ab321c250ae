"""The raptor: a quick two-legged hunter about 1.7 m tall, moved by Quaternius's velociraptor clips."""

from ..rigs.recipe import Cut, Gesture, Joint, Move, Ornament, Recipe
from .beast_gestures import STILL, cry, gait, pitch, pivot, recoil, side_step, snap, strides, sway

HIDE = (0.07, 0.20, 0.13)
DARK = (0.025, 0.07, 0.05)
BELLY = (0.55, 0.52, 0.28)
CLAW = (0.85, 0.80, 0.62)
CREST = (0.75, 0.16, 0.02)
EYE = (1.0, 0.75, 0.02)
NARROW, FIN = (0.8, 1.0, 1.0), (0.3, 1.0, 1.0)  # squashes

_JOINTS = (
    Joint("hips", "root", "Body", 0.66, at=(0.0, 3.4, 0.25)),
    Joint("spine", "hips", "Torso", 0.68, HIDE, (0.0, 3.5, 1.16)),
    Joint("chest", "spine", "Shoulders", 0.6, HIDE, (0.0, 3.85, 2.4)),
    Joint("neck", "chest", "Shoulders", 0.42, HIDE, (0.0, 4.15, 2.9)),
    Joint("head", "neck", "Head", 0.36, HIDE, (0.0, 5.0, 3.6)),
    Joint("crest", "head", "Head", 0.18, CREST, (0.0, 5.45, 3.15), 0.15, FIN),
    Joint("snout", "head", "Head", 0.38, HIDE, (0.0, 5.02, 4.95), 0.5, NARROW),
    Joint("jaw", "head", "Head", 0.2, at=(0.0, 4.76, 3.75)),
    Joint("jaw_tip", "jaw", "Head", 0.22, BELLY, (0.0, 4.72, 4.9), 0.55),
    Joint("tail_1", "hips", "Tail1", 0.58, HIDE, (0.0, 3.55, -0.66)),
    Joint("tail_2", "tail_1", "Tail2", 0.46, HIDE),
    Joint("tail_3", "tail_2", "Tail3", 0.33, HIDE),
    Joint("tail_4", "tail_3", "Tail4", 0.24, HIDE),
    Joint("tail_tip", "tail_4", "Tail5", 0.17, DARK, (0.0, 4.2, -7.2), 0.3),
    Joint("upper_arm.L", "chest", "Shoulders", 0.2, at=(0.6, 3.45, 2.3)),
    Joint("forearm.L", "upper_arm.L", "FrontLowLeg.L", 0.19, HIDE),
    Joint("hand.L", "forearm.L", "FrontFoot.L", 0.13, DARK),
    Joint("claw.L", "hand.L", "FrontFoot.L", 0.11, CLAW, (0.5, 1.75, 3.1), 0.2),
    Joint("pelvis.L", "hips", "BackLeg.L", 0.3, at=(0.3, 3.1, 0.12)),
    Joint("thigh.L", "pelvis.L", "BackUpLeg.L", 0.4, at=(0.8, 3.03, 0.12)),
    Joint("shin.L", "thigh.L", "BackLowLeg.L", 0.36, HIDE, (0.9, 1.2, -0.6)),
    Joint("foot.L", "shin.L", "BackFoot.L", 0.17, DARK, (0.95, 0.24, -0.15)),
    Joint("toe.L", "foot.L", "BackFoot.L", 0.14, DARK, (0.8, 0.14, 0.7)),
    Joint("outer_toe.L", "foot.L", "BackFoot.L", 0.14, DARK, (1.2, 0.14, 0.62)),
    Joint("heel.L", "foot.L", "BackFoot.L", 0.14, DARK, (0.95, 0.14, -0.35)),
)

_ORNAMENTS = (
    Ornament("spine", (0.0, 3.3, 1.0), (0.0, 3.65, 2.4), (0.55, 0.48), BELLY),
    Ornament("neck", (0.0, 4.05, 2.98), (0.0, 4.8, 3.62), (0.32, 0.26), BELLY),
    Ornament("thigh.L", (0.68, 3.15, 0.25), (0.85, 2.15, 0.1), (0.56, 0.36), HIDE, (0.7, 1.0, 1.0)),
    Ornament("hips", (0.0, 3.9, 0.3), (0.0, 4.3, -0.1), (0.24, 0.03), CREST, FIN),
    Ornament("spine", (0.0, 4.05, 1.4), (0.0, 4.5, 1.05), (0.24, 0.03), CREST, FIN),
    Ornament("tail_1", (0.0, 3.95, -1.1), (0.0, 4.3, -1.5), (0.2, 0.03), CREST, FIN),
    Ornament("head", (0.25, 5.14, 3.95), (0.24, 5.13, 4.05), (0.075, 0.06), EYE, paired=True),
    Ornament("head", (0.1, 4.9, 4.85), (0.1, 4.72, 4.86), (0.04, 0.008), CLAW, paired=True),
    Ornament("head", (0.14, 4.86, 4.55), (0.14, 4.68, 4.56), (0.04, 0.008), CLAW, paired=True),
    Ornament("foot.L", (0.79, 0.2, 0.72), (0.76, 0.42, 0.98), (0.09, 0.015), CLAW),
)

_LEGS = ((0,), (1,))
_IDLE, _RUN, _DEATH = (f"Armature|Velociraptor_{name}" for name in ("Idle", "Run", "Death"))


def _standing(seconds: float) -> tuple[Cut, ...]:
    """The source's idle holds a foot in the air, and its walk stalls at each step, so moves start from this pose."""
    return (Cut(_IDLE, (0.0, 0.06), seconds / 2), Cut(_IDLE, (0.06, 0.0), seconds / 2))


_WATCHING = Gesture(
    turns={
        "neck": {0.0: STILL, 0.7: (7.0, 7.0, 0.0), 1.7: (3.0, -7.0, 0.0), 2.5: STILL},
        "head": {0.0: STILL, 0.8: (-6.0, -5.0, 8.0), 1.8: (-3.0, 5.0, -6.0), 2.5: STILL},
        "tail_2": sway((0, 0), (0.9, -6), (1.9, 6), (2.5, 0)),
    },
    hips={0.0: STILL, 0.8: (0.02, -0.04, 0.02), 1.8: (-0.02, -0.02, 0.0), 2.5: STILL},
)

_RAKE = Gesture(
    turns={
        "hips": {0.0: STILL, 0.35: (-22.0, -14.0, 0.0), 0.62: (-6.0, 22.0, 0.0), 1.2: STILL},
        "neck": pitch((0, 0), (0.35, -10), (0.62, -30), (1.2, 0)),
        "head": pitch((0, 0), (0.35, 25), (0.62, 40), (1.2, 0)),
        "jaw": pitch((0.1, 0), (0.5, 25), (1.0, 0)),
        "upper_arm.R": {0.0: STILL, 0.38: (-125.0, -35.0, 0.0), 0.66: (-55.0, 15.0, 0.0), 1.2: STILL},
        "hand.R": pitch((0, 0), (0.38, -20), (0.62, -40), (1.2, 0)),
        "tail_1": {0.0: STILL, 0.4: (18.0, 8.0, 0.0), 0.72: (6.0, -18.0, 0.0), 1.2: STILL},
    },
    hips={0.0: STILL, 0.35: (0.0, -0.04, -0.05), 0.62: (0.0, -0.1, 0.12), 1.2: STILL},
    travel={0.25: STILL, 0.85: (0.0, 0.0, 0.7)},
    steps=strides(_LEGS[::-1], ((0.26, 0.58), (0.62, 0.95)), 0.0, 0.7, 0.12),
)

_MOVES = (
    Move(0, "idle", "idle", _standing(2.5), gesture=_WATCHING),
    Move(1, "walk", "travel", _standing(1.0), gesture=gait(_LEGS, 1.0, 1.25, 0.13, 0.07)),
    Move(2, "run", "travel", _RUN, seconds=0.62),
    Move(3, "back_step", "travel", _standing(1.0), gesture=gait(_LEGS, 1.0, -0.9, 0.1, 0.07)),
    Move(4, "bite", "attack", _standing(1.1), gesture=snap(_LEGS, 0.7, 38, 0.1), strikes="jaw_tip", impact=0.55),
    Move(5, "lunge", "attack", "Armature|Velociraptor_Attack", seconds=1.1, strikes="jaw_tip"),
    Move(6, "rake", "attack", _standing(1.2), gesture=_RAKE, strikes="claw.R", impact=0.58),
    Move(7, "dodge_left", "dodge", _standing(0.8), gesture=side_step(_LEGS, 0.8, -0.2, 0.14)),
    Move(8, "dodge_right", "dodge", _standing(0.8), gesture=side_step(_LEGS, -0.8, -0.2, 0.14)),
    Move(9, "dodge_back", "dodge", _standing(0.8), gesture=side_step(_LEGS, 0.0, -0.9, 0.14)),
    Move(10, "screech", "display", _standing(2.2), gesture=cry(2.2, 18)),
    Move(11, "flinch", "reaction", _standing(0.7), gesture=recoil(_LEGS, 0.4, 0.1)),
    Move(12, "death", "death", _DEATH),
    Move(13, "turn_left", "turn", _standing(1.2), gesture=pivot(_LEGS, 1, 1.2, 0.09)),
    Move(14, "turn_right", "turn", _standing(1.2), gesture=pivot(_LEGS, -1, 1.2, 0.09)),
    Move(15, "knock_down", "fall", (Cut(_DEATH, (0.0, 1.0), 1.1), Cut(_DEATH, (1.0, 1.0), 0.3))),
    Move(16, "get_up", "rise", (Cut(_DEATH, (1.0, 0.62), 0.5), Cut(_IDLE, (0.0, 0.0), 0.7))),
)

RAPTOR_RECIPE = Recipe(
    body="raptor",
    source="quaternius_velociraptor.glb",
    credit="Raptor clips and proportions: Quaternius, Animated Dinosaurs (CC0)",
    scale=0.31,
    sides=(".L", ".R"),
    joints=_JOINTS,
    leg=("thigh.L", "shin.L", "foot.L", "foot.L", "toe.L"),
    arm=("upper_arm.L", "forearm.L", "hand.L"),
    swings=("neck", "head", "jaw", "upper_arm.L", "forearm.L", "hand.L", "tail_1", "tail_2", "tail_3", "tail_4"),
    key_joints=("hips", "jaw_tip", "tail_2", "tail_4", "tail_tip", "hand.L", "toe.L", "heel.L"),
    ornaments=_ORNAMENTS,
    moves=_MOVES,
)
