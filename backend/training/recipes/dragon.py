"""The dragon: four legs, two wings and a back that a man can ride on, moved by Mesh2Motion's dragon clips."""

from dataclasses import replace

from ..rigs.recipe import Cut, Gesture, Joint, Move, Ornament, Recipe, Web
from .beast_gestures import gait, pivot, recoil, snap
from .dragon_gestures import LEGS, breathing, carried, collapse, galloping, rearing_roar, rise, tail_lash, wing_strike

HIDE = (0.035, 0.075, 0.16)
DARK = (0.015, 0.025, 0.06)
BELLY = (0.52, 0.42, 0.22)
HORN = (0.78, 0.72, 0.56)
WEB = (0.42, 0.09, 0.04)
EYE = (1.0, 0.55, 0.02)
FIN = (0.3, 1.0, 1.0)  # squash

_JOINTS = (
    Joint("hips", "root", "hips", 0.23, at=(0.0, 0.73, -0.4)),
    Joint("spine", "hips", "hips", 0.24, HIDE, (0.0, 0.71, -0.15)),
    Joint("chest", "spine", "spine_1", 0.245, HIDE, (0.0, 0.69, 0.26)),
    Joint("neck", "chest", "spine_1", 0.25, HIDE, (0.0, 0.71, 0.61)),
    Joint("neck_2", "neck", "spine_3", 0.19, HIDE),
    Joint("neck_3", "neck_2", "spine_4", 0.145, HIDE),
    Joint("head", "neck_3", "head", 0.125, HIDE),
    Joint("horn.L", "head", "head", 0.045, HORN, (0.17, 1.13, 1.25), 0.15),
    Joint("snout", "head", "head", 0.125, HIDE, (0.0, 0.79, 2.0), 0.5),
    Joint("jaw", "head", "head", 0.06, at=(0.0, 0.76, 1.58)),
    Joint("jaw_tip", "jaw", "head", 0.07, BELLY, (0.0, 0.69, 1.96), 0.55),
    Joint("tail_1", "hips", "hips", 0.21, HIDE, (0.0, 0.76, -0.62)),
    Joint("tail_2", "tail_1", "tail_2", 0.19, HIDE),
    Joint("tail_3", "tail_2", "tail_3", 0.145, HIDE),
    Joint("tail_4", "tail_3", "tail_4", 0.11, HIDE),
    Joint("tail_5", "tail_4", "tail_5", 0.08, HIDE),
    Joint("tail_tip", "tail_5", "tail_6", 0.055, DARK, taper=0.35),
    Joint("thigh.L", "hips", "hips", 0.12, at=(0.27, 0.68, -0.42)),
    Joint("shin.L", "thigh.L", "back_ankle_l", 0.13, HIDE, (0.3, 0.43, -0.26)),
    Joint("hock.L", "shin.L", "back_foot_l", 0.08, HIDE),
    Joint("foot.L", "hock.L", "back_toes_l", 0.055, DARK, (0.29, 0.055, -0.37)),
    Joint("toe.L", "foot.L", "back_toes_l", 0.05, DARK, (0.29, 0.05, -0.22)),
    Joint("heel.L", "foot.L", "back_toes_l", 0.05, DARK, (0.34, 0.05, -0.4)),
    Joint("upper_arm.L", "chest", "spine_1", 0.1, at=(0.31, 0.62, 0.52)),
    Joint("forearm.L", "upper_arm.L", "front_ankle_l", 0.105, HIDE),
    Joint("wrist.L", "forearm.L", "front_foot_l", 0.07, HIDE),
    Joint("paw.L", "wrist.L", "front_toes_l", 0.055, DARK, (0.25, 0.055, 0.46)),
    Joint("claw.L", "paw.L", "front_toes_l", 0.05, DARK, (0.25, 0.05, 0.6)),
    Joint("pad.L", "paw.L", "front_toes_l", 0.05, DARK, (0.3, 0.05, 0.43)),
    Joint("flank.L", "spine", "spine_0", 0.02, at=(0.2, 0.8, -0.1)),
    Joint("wing_1.L", "chest", "spine_1", 0.07, at=(0.22, 0.82, 0.6)),
    Joint("wing_2.L", "wing_1.L", "wing_2_l", 0.065, HIDE),
    Joint("wing_3.L", "wing_2.L", "wing_3_l", 0.05, HIDE),
    Joint("wing_4.L", "wing_3.L", "wing_4_l", 0.04, HIDE),
    Joint("wing_5.L", "wing_4.L", "wing_5_l", 0.032, HIDE),
    Joint("wing_tip.L", "wing_5.L", "wing_5_l", 0.024, HIDE, (3.6, 0.5, 0.88), 0.3),
    Joint("finger_1.L", "wing_1.L", "wing_1_l", 0.018, at=(0.95, 0.83, 0.44)),
    Joint("finger_1_tip.L", "finger_1.L", "wing_feather_2_1_l", 0.018, DARK, (1.08, 0.78, -0.08), 0.4),
    Joint("finger_2.L", "wing_2.L", "wing_2_l", 0.018, at=(1.32, 0.85, 0.99)),
    Joint("finger_2_tip.L", "finger_2.L", "wing_feather_3_1_l", 0.018, DARK, (1.75, 0.82, -0.05), 0.4),
    Joint("finger_3.L", "wing_3.L", "wing_3_l", 0.018, at=(1.66, 0.77, 1.05)),
    Joint("finger_3_tip.L", "finger_3.L", "wing_feather_4_1_l", 0.018, DARK, (2.4, 0.76, 0.16), 0.4),
    Joint("finger_4.L", "wing_4.L", "wing_4_l", 0.016, at=(2.49, 0.69, 0.99)),
    Joint("finger_4_tip.L", "finger_4.L", "wing_feather_5_1_l", 0.016, DARK, (3.02, 0.68, 0.33), 0.4),
)

_WEB = Web(
    ribs=(
        ("wing_1.L", "flank.L"),
        *((f"wing_{number + 1}.L", f"finger_{number}_tip.L") for number in range(1, 5)),
        ("wing_tip.L", "wing_tip.L"),
    ),
    colour=WEB,
)

_ORNAMENTS = (
    Ornament("spine", (0.0, 0.62, -0.12), (0.0, 0.6, 0.26), (0.17, 0.19), BELLY),
    Ornament("chest", (0.0, 0.6, 0.26), (0.0, 0.63, 0.61), (0.19, 0.19), BELLY),
    Ornament("neck", (0.0, 0.65, 0.63), (0.0, 0.71, 0.93), (0.175, 0.125), BELLY),
    Ornament("neck_2", (0.0, 0.87, 1.12), (0.0, 1.02, 1.0), (0.06, 0.008), WEB, FIN),
    Ornament("tail_1", (0.0, 0.92, -0.8), (0.0, 1.09, -0.97), (0.08, 0.008), WEB, FIN),
    Ornament("tail_2", (0.0, 0.88, -1.32), (0.0, 1.03, -1.48), (0.07, 0.008), WEB, FIN),
    Ornament("tail_3", (0.0, 0.85, -1.88), (0.0, 0.98, -2.02), (0.06, 0.008), WEB, FIN),
    Ornament("tail_4", (0.0, 0.84, -2.45), (0.0, 0.95, -2.57), (0.045, 0.006), WEB, FIN),
    Ornament("tail_5", (0.0, 0.8, -3.12), (0.0, 0.82, -3.45), (0.11, 0.01), WEB, (1.0, 0.25, 1.0)),
    Ornament("head", (0.088, 0.9, 1.68), (0.08, 0.895, 1.71), (0.024, 0.018), EYE, paired=True),
    Ornament("head", (0.035, 0.76, 1.99), (0.035, 0.69, 1.995), (0.014, 0.003), HORN, paired=True),
    Ornament("head", (0.06, 0.77, 1.87), (0.06, 0.7, 1.875), (0.014, 0.003), HORN, paired=True),
    Ornament("foot.L", (0.29, 0.05, -0.19), (0.29, 0.025, -0.11), (0.028, 0.006), HORN),
    Ornament("paw.L", (0.25, 0.05, 0.63), (0.25, 0.025, 0.72), (0.028, 0.006), HORN),
)


_TAIL_STRAIGHT = 0.25  # the share of the source's idle at which its tail is in the middle
_HEAVIER = 1.3  # times as slow as a wolf or a raptor


def _move(identity: int, name: str, role: str, seconds: float, gesture: Gesture, slower: float = 1.0) -> Move:
    """A gesture of so many `seconds` on the source's standing pose."""
    standing = Cut("Idle", (_TAIL_STRAIGHT, _TAIL_STRAIGHT), round(slower * seconds, 2))
    return Move(identity, name, role, (standing,), gesture=carried(gesture, slower))


def _bite(identity: int, name: str, dip: float) -> Move:
    move = _move(identity, name, "attack", 1.1, snap(LEGS, 0.8, dip, 0.02), _HEAVIER)
    return replace(move, strikes="jaw_tip", impact=0.55 * _HEAVIER)


_MOVES = (
    _move(0, "idle", "idle", 3.6, breathing(3.6)),
    _move(1, "walk", "travel", 1.2, gait(LEGS, 1.2, 1.4, 0.16, 0.03)),
    _move(2, "charge", "travel", 0.62, galloping(0.62, 2.5)),
    _move(3, "back_step", "travel", 1.2, gait(LEGS, 1.2, -1.0, 0.13, 0.03)),
    _bite(4, "bite", 2),
    _bite(5, "low_bite", 14),
    replace(_move(6, "wing_strike", "attack", 2.0, wing_strike(1)), strikes="wing_5.L", impact=0.98),
    replace(_move(7, "tail_sweep", "attack", 3.4, tail_lash(1)), strikes="tail_5"),
    replace(_move(8, "tail_sweep_reverse", "attack", 3.4, tail_lash(-1)), strikes="tail_5"),
    _move(9, "roar", "display", 3.2, rearing_roar(3.2)),
    _move(10, "flinch", "reaction", 0.7, recoil(LEGS, 0.35, 0.06), _HEAVIER),
    _move(11, "death", "death", 2.0, collapse(2.0)),
    _move(12, "turn_left", "turn", 1.9, pivot(LEGS, 1, 1.9, 0.14)),
    _move(13, "turn_right", "turn", 1.9, pivot(LEGS, -1, 1.9, 0.14)),
    _move(14, "knock_down", "fall", 1.6, collapse(1.6)),
    _move(15, "get_up", "rise", 1.8, rise(1.8)),
    Move(16, "fly", "fly", "Fly Flap", seconds=1.2),
    Move(17, "glide", "fly", "Fly Glide", seconds=2.6),
)

DRAGON_RECIPE = Recipe(
    body="dragon",
    source="dragon.glb",
    credit="Dragon clips and proportions: Mesh2Motion (Scott Petrovic and contributors), dragon animations (CC0)",
    scale=2.0,
    sides=("_l", "_r"),
    joints=_JOINTS,
    leg=("thigh.L", "shin.L", "hock.L", "foot.L", "toe.L"),
    more_legs=(("upper_arm.L", "forearm.L", "wrist.L", "paw.L", "claw.L"),),
    arm=(),
    swings=(
        *("neck", "neck_2", "neck_3", "head", "jaw", "tail_1", "tail_2", "tail_3", "tail_4", "tail_5"),
        *(f"wing_{number}.L" for number in range(1, 6)),
        *(f"finger_{number}.L" for number in range(1, 5)),
    ),
    key_joints=("hips", "jaw_tip", "tail_tip", "toe.L", "heel.L", "claw.L", "pad.L"),
    ornaments=_ORNAMENTS,
    moves=_MOVES,
    web=_WEB,
)
