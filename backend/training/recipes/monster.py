"""The default monster: a heavy two-legged beast about 3 m tall, moved by Mesh2Motion's kaiju clips."""

from ...world.geometry.rotations import smoothstep
from ..rigs.recipe import Cut, Footstep, Gesture, Joint, Keys, Move, Ornament, Recipe, quarter_turn

HIDE = (0.30, 0.065, 0.03)
DARK = (0.11, 0.03, 0.02)
BELLY = (0.62, 0.40, 0.18)
HORN = (0.85, 0.78, 0.58)
EYE = (1.0, 0.75, 0.02)
FIN = (0.35, 1.0, 1.0)  # squash
STILL = (0.0, 0.0, 0.0)

_JOINTS = (
    Joint("hips", "root", "Hips", 0.31),
    Joint("spine_1", "hips", "Spine_1", 0.34, HIDE),
    Joint("belly", "spine_1", "Spine_1", 0.24, at=(0.0, 0.84, 0.03)),
    Joint("spine_2", "spine_1", "Spine_2", 0.34, HIDE),
    Joint("back_fin", "spine_2", "Spine_2", 0.12, HORN, (0.0, 1.50, -0.18), 0.1, FIN),
    Joint("chest", "spine_2", "Spine_2.001", 0.30, HIDE),
    Joint("chest_fin", "chest", "Spine_2.001", 0.11, HORN, (0.0, 1.66, -0.03), 0.1, FIN),
    Joint("neck_1", "chest", "Spine_3", 0.26, HIDE),
    Joint("neck_fin", "neck_1", "Spine_3", 0.09, HORN, (0.0, 1.82, 0.10), 0.1, FIN),
    Joint("neck_2", "neck_1", "Spine_4", 0.19, HIDE),
    Joint("head", "neck_2", "Head", 0.165, HIDE, at=(0.0, 1.96, 0.461)),
    Joint("crest", "head", "Head", 0.08, HORN, (0.0, 2.14, 0.25), 0.1, FIN),
    Joint("snout", "head", "Nose", 0.16, HIDE, (0.0, 1.98, 0.85), 0.48),
    Joint("jaw", "head", "Chin", 0.10),
    Joint("jaw_tip", "jaw", "Chin", 0.095, BELLY, (0.0, 1.765, 0.80), 0.5),
    Joint("tail_1", "hips", "Tail_Base", 0.29, HIDE),
    Joint("tail_2", "tail_1", "Tail_Mid", 0.25, HIDE),
    Joint("tail_fin_1", "tail_2", "Tail_Mid", 0.09, HORN, (0.0, 0.93, -1.13), 0.1, FIN),
    Joint("tail_3", "tail_2", "Tail_Mid.001", 0.19, HIDE),
    Joint("tail_4", "tail_3", "Tail_Mid.002", 0.14, HIDE),
    Joint("tail_fin_2", "tail_4", "Tail_Mid.002", 0.06, HORN, (0.0, 0.64, -2.16), 0.1, FIN),
    Joint("tail_5", "tail_4", "Tail_Mid.003", 0.10, HIDE),
    Joint("tail_tip", "tail_5", "Tail_Tip", 0.065, DARK, taper=0.3),
    Joint("shoulder.L", "chest", "Front_Leg_Shoulder_L", 0.08),
    Joint("upper_arm.L", "shoulder.L", "Front_Leg_Upper_L", 0.11),
    Joint("forearm.L", "upper_arm.L", "Front_Leg_Lower_L", 0.11, HIDE),
    Joint("hand.L", "forearm.L", "Hand_L", 0.07, DARK),
    Joint("claw.L", "hand.L", "Hand_L", 0.05, HORN, (0.90, 1.42, 0.37), 0.2),
    Joint("thumb.L", "hand.L", "Hand_L", 0.04, HORN, (0.76, 1.31, 0.43), 0.2),
    Joint("pelvis.L", "hips", "Back_Leg_Pelvis_L", 0.20),
    Joint("thigh.L", "pelvis.L", "Back_Leg_Upper_L", 0.20),
    Joint("shin.L", "thigh.L", "Back_Leg_Lower_L", 0.23, HIDE),
    Joint("hock.L", "shin.L", "Back_Leg_Ankle_L", 0.15, HIDE),
    Joint("ankle.L", "hock.L", "Back_Leg_Foot_L", 0.11, DARK),
    Joint("foot.L", "ankle.L", "Back_Leg_Foot_1_L", 0.085, DARK),
    Joint("toe.L", "foot.L", "Back_Leg_Foot_1_L", 0.08, DARK, (0.394, 0.08, 0.07)),
    Joint("outer_toe.L", "foot.L", "Back_Leg_Foot_1_L", 0.07, DARK, (0.53, 0.075, 0.01)),
    Joint("heel.L", "foot.L", "Back_Leg_Foot_1_L", 0.08, DARK, (0.394, 0.08, -0.26)),
)

_ORNAMENTS = (
    Ornament("spine_1", (0.0, 0.84, -0.04), (0.0, 1.08, 0.21), (0.27, 0.26), BELLY),
    Ornament("spine_2", (0.0, 1.08, 0.21), (0.0, 1.33, 0.37), (0.26, 0.21), BELLY),
    Ornament("chest", (0.0, 1.33, 0.37), (0.0, 1.58, 0.44), (0.21, 0.15), BELLY),
    Ornament("neck_1", (0.0, 1.58, 0.44), (0.0, 1.79, 0.49), (0.15, 0.12), BELLY),
    Ornament("spine_1", (0.0, 1.05, -0.22), (0.0, 1.34, -0.42), (0.12, 0.012), HORN, FIN),
    Ornament("hips", (0.0, 0.92, -0.48), (0.0, 1.17, -0.69), (0.11, 0.012), HORN, FIN),
    Ornament("tail_3", (0.0, 0.55, -1.53), (0.0, 0.77, -1.66), (0.075, 0.008), HORN, FIN),
    Ornament("tail_5", (0.0, 0.37, -2.67), (0.0, 0.52, -2.77), (0.045, 0.006), HORN, FIN),
    Ornament("head", (0.105, 2.03, 0.60), (0.095, 2.025, 0.64), (0.028, 0.022), EYE, paired=True),
    Ornament("head", (0.09, 2.06, 0.56), (0.17, 2.14, 0.36), (0.045, 0.008), HORN, paired=True),
    Ornament("head", (0.045, 1.93, 0.86), (0.045, 1.85, 0.865), (0.018, 0.003), HORN, paired=True),
    Ornament("head", (0.065, 1.92, 0.78), (0.065, 1.845, 0.785), (0.018, 0.003), HORN, paired=True),
    Ornament("head", (0.08, 1.91, 0.70), (0.08, 1.84, 0.705), (0.018, 0.003), HORN, paired=True),
    Ornament("jaw", (0.03, 1.79, 0.80), (0.03, 1.85, 0.835), (0.014, 0.003), HORN, paired=True),
    Ornament("hand.L", (0.635, 1.423, 0.339), (0.87, 1.42, 0.26), (0.045, 0.01), HORN),
    Ornament("foot.L", (0.394, 0.086, -0.177), (0.27, 0.07, 0.01), (0.08, 0.065), DARK),
    Ornament("foot.L", (0.394, 0.08, 0.11), (0.394, 0.06, 0.21), (0.045, 0.008), HORN),
    Ornament("foot.L", (0.55, 0.075, 0.04), (0.60, 0.055, 0.12), (0.04, 0.008), HORN),
    Ornament("foot.L", (0.255, 0.07, 0.04), (0.21, 0.055, 0.12), (0.04, 0.008), HORN),
)


def _pitch(*keys: tuple[float, float]) -> dict[float, tuple[float, float, float]]:
    return {seconds: (degrees, 0.0, 0.0) for seconds, degrees in keys}


def _lunge(rear: float, strike: float) -> dict[float, tuple[float, float, float]]:
    """The bite's rhythm: rear back, strike, sink a little further, recover."""
    return _pitch((0.0, 0.0), (0.5, rear), (0.85, strike), (1.05, 1.04 * strike), (1.8, 0.0))


# The source has no bite. This lunge steps in and brings the jaw down to 1.4 m, a hunter's chest.
_BITE = Gesture(
    turns={
        "hips": _lunge(-7, 19),
        "spine_1": _lunge(-5, 5),
        "spine_2": _lunge(-6, 17),
        "chest": _lunge(-6, 14),
        "neck_1": _lunge(-8, 2),
        "neck_2": _lunge(0, -14),
        "head": _pitch((0.0, 0), (0.5, 4), (0.76, -42), (0.9, -20), (1.1, -20), (1.8, 0)),
        "jaw": _pitch((0.0, 0), (0.5, 22), (0.76, 40), (0.86, -24), (1.3, -20), (1.8, 0)),
        "tail_1": _lunge(9, -8),
        "tail_3": _pitch((0.0, 0), (0.65, -3), (1.05, 9), (1.8, 0)),
        "upper_arm.L": {0.0: STILL, 0.5: (0, 20, 15), 0.9: (0, 45, 0), 1.8: STILL},
        "upper_arm.R": {0.0: STILL, 0.5: (0, -20, -15), 0.9: (0, -45, 0), 1.8: STILL},
    },
    hips={0.0: STILL, 0.5: (-0.16, 0.02, -0.18), 0.85: (0.04, -0.16, 0.1), 1.3: (0.16, -0.1, 0.08), 1.8: STILL},
    travel={0.45: STILL, 0.9: (0.0, 0.0, 0.5), 1.6: (0.0, 0.0, 0.8)},
    steps=(Footstep(0, (0.42, 0.82), (0.0, 0.0, 0.8), 0.25), Footstep(1, (1.15, 1.6), (0.0, 0.0, 0.8), 0.18)),
)

# The source's roar barely parts the jaws and stays as low as a bite; this one ends skywards, mouth wide.
_ROAR = Gesture(
    turns={
        "spine_2": _pitch((1.2, 0), (1.9, -16), (3.0, -18), (3.7, 0)),
        "chest": _pitch((1.2, 0), (1.9, -14), (3.0, -16), (3.7, 0)),
        "head": _pitch((1.1, 0), (1.6, -10), (3.0, -12), (3.7, 0)),
        "jaw": _pitch((1.1, 0), (1.5, 24), (3.0, 28), (3.6, 0)),
    }
)


# The source's tail passes over a hunter's head; this brings it down to chest height.
_LOW_SWEEP = Gesture(
    turns={
        "tail_1": _pitch((0.6, 0), (0.95, -14), (1.1, -12), (1.5, 0)),
        "tail_2": _pitch((0.6, 0), (0.95, -12), (1.1, -10), (1.5, 0)),
    }
)


# The source's swipe stays above and short of a hunter; this leans into it.
_REACHING = Gesture(
    turns={"spine_2": _pitch((0.3, 0), (0.68, 12), (1.2, 0)), "head": _pitch((0.3, 0), (0.68, -12), (1.2, 0))},
    hips={0.3: STILL, 0.68: (0.0, -0.05, 0.3), 1.2: STILL},
)

_STOMP = Gesture(
    turns={
        "hips": {0.0: STILL, 0.6: (-10, -12, 8), 1.0: (6, -18, 0), 1.25: (8, -14, 0), 2.2: STILL},
        "spine_2": _pitch((0.0, 0), (0.65, -8), (1.1, 10), (2.2, 0)),
        "head": _pitch((0.0, 0), (0.6, 28), (1.15, 12), (2.2, 0)),
        "jaw": _pitch((0.3, 0), (0.95, 18), (1.6, 0)),
        "tail_1": _pitch((0.0, 0), (0.6, 14), (1.1, 0), (2.2, 0)),
    },
    hips={0.0: STILL, 0.5: (-0.3, 0.08, -0.05), 1.05: (-0.05, -0.16, 0.6), 1.5: (0.1, -0.08, 0.35), 2.2: STILL},
    travel={0.4: STILL, 1.0: (0.0, 0.0, 0.25), 1.7: (0.0, 0.0, 0.9)},
    steps=(
        Footstep(0, (0.25, 1.02), (-0.5, 0.0, 1.6), 1.0),
        Footstep(1, (1.3, 1.7), (0.0, 0.0, 0.9), 0.18),
        Footstep(0, (1.75, 2.15), (0.5, 0.0, -0.7), 0.15),
    ),
)

_CHARGE = Gesture(
    turns={
        "hips": _pitch((0, 12)),
        "spine_2": _pitch((0, 12)),
        "chest": _pitch((0, 6)),
        "neck_2": _pitch((0, -12)),
        "head": _pitch((0, -16)),
        "jaw": _pitch((0, 10)),
    },
    hips={0.0: (0.0, -0.06, 0.1)},
)

_RUN_SECONDS = 0.75
_RUN_STRIDE = 3.3  # metres
_IN_THE_AIR = 0.56  # of a cycle, for each foot


def _running() -> Gesture:
    """One cycle of a run, head down. The hips are lowest over each foot, and roll towards it.

    The tail swings against the legs, which are too heavy for one foot's grip to hold their turning.
    """
    steps = []
    for leg, outwards in enumerate((0.08, -0.08)):
        # A foot is under the hips half a cycle after the middle of its swing.
        steps.append(Footstep(leg, (-9.0, -8.0), (outwards, 0.0, (leg / 2 - 1) * _RUN_STRIDE + 0.2), 0.0))
        for middle in (leg / 2 - 0.5, leg / 2 + 0.5, leg / 2 + 1.5):
            seconds = ((middle - _IN_THE_AIR / 2) * _RUN_SECONDS, (middle + _IN_THE_AIR / 2) * _RUN_SECONDS)
            steps.append(Footstep(leg, seconds, (0.0, 0.0, _RUN_STRIDE), 0.2))
    quarters = [_RUN_SECONDS * each / 4 for each in range(5)]
    sways = dict(zip(quarters[::2], (1.0, -1.0, 1.0), strict=True))
    return Gesture(
        turns={
            **_CHARGE.turns,
            "hips": {at: (20.0, side, -8.0 * side) for at, side in sways.items()},
            "neck_1": _pitch(*((at, 3.0 * (-1) ** number) for number, at in enumerate(quarters))),
            "tail_1": {at: (-4.0, -12.0 * side, 0.0) for at, side in sways.items()},
        },
        hips={at: (0.04 * sways.get(at, 0.0), 0.11 * (number % 2), 0.1) for number, at in enumerate(quarters)},
        steps=tuple(steps),
        steady=(0.0, 0.0, _RUN_STRIDE),
    )


_SWEEP_SECONDS = 3.0
_SWEEP_TURNS = (0.35, 2.85)  # seconds at which the turn begins and ends
_SWEEP_STEPS = 6
_SWEEP_STEP_SECONDS = 0.3


def _stepping_sweep() -> Gesture:
    """A whole turn in steps, since the source's leap round is too quick for such a mass. The tail lags, then whips."""
    begins, ends = _SWEEP_TURNS
    apart = (ends - begins - _SWEEP_STEP_SECONDS) / _SWEEP_STEPS
    steps, turned = [], [0.0, 0.0]
    for number in range(_SWEEP_STEPS):
        leg, lifts = number % 2, begins + (number + 0.6) * apart
        # The foot lands where the body will face in the middle of its next stance.
        bears = lifts + _SWEEP_STEP_SECONDS / 2 + apart
        is_last = number >= _SWEEP_STEPS - 2
        wanted = 360.0 if is_last else 360 * float(smoothstep((bears - begins) / (ends - begins)))
        steps.append(Footstep(leg, (lifts, lifts + _SWEEP_STEP_SECONDS), STILL, 0.16, wanted - turned[leg]))
        turned[leg] = wanted

    def whip(delay: float, rise: float) -> Keys:
        lagging, leading = (0.6 * rise, -14.0, 0.0), (rise, 11.0, 0.0)
        return {0.1: STILL, 1.0 + delay: lagging, 1.75 + delay: leading, _SWEEP_SECONDS: STILL}

    watching = {0.0: STILL, 0.8: (-4.0, -16.0, 0.0), 1.3: (-6.0, -18.0, 0.0), 2.1: (-6.0, 18.0, 0.0), 3.0: STILL}
    return Gesture(
        turns={
            "hips": _pitch((0.0, 0), (0.8, 9), (1.9, 11), (_SWEEP_SECONDS, 0)),
            "spine_2": _pitch((0.0, 0), (0.7, 12), (1.9, 14), (_SWEEP_SECONDS, 0)),
            **dict.fromkeys(("chest", "neck_1", "head"), watching),
            "tail_1": whip(0.0, 10.0),
            "tail_2": whip(0.05, 1.0),
            "tail_3": whip(0.1, 2.0),
            "tail_4": whip(0.15, 2.0),
        },
        hips={0.0: STILL, 0.6: (0.0, -0.14, 0.12), 2.2: (0.0, -0.12, 0.12), _SWEEP_SECONDS: STILL},
        spin={begins: STILL, ends: (0.0, 360.0, 0.0)},
        steps=tuple(steps),
    )


_MOVES = (
    Move(0, "idle", "idle", "Idle"),
    Move(1, "walk", "travel", "Walk RM", seconds=2.0),
    Move(2, "charge", "travel", "Walk RM", seconds=0.8, gesture=_CHARGE),
    Move(3, "back_step", "travel", "Walk RM", seconds=2.2, backwards=True),
    Move(4, "bite", "attack", "Idle", seconds=1.8, gesture=_BITE, strikes="jaw_tip", impact=0.86),
    Move(5, "swipe", "attack", "Attack", seconds=1.2, gesture=_REACHING, strikes="claw.R"),
    Move(6, "swipe_left", "attack", "Attack", seconds=1.2, gesture=_REACHING, mirrored=True, strikes="claw.L"),
    Move(7, "tail_sweep", "attack", "Tail Attack", gesture=_LOW_SWEEP, strikes="tail_5"),
    Move(8, "tail_sweep_reverse", "attack", "Tail Attack", mirrored=True, gesture=_LOW_SWEEP, strikes="tail_5"),
    Move(9, "roar", "display", "Roar", seconds=4.0, gesture=_ROAR),
    Move(10, "flinch", "reaction", "Hit"),
    Move(11, "death", "death", "Death"),
    Move(12, "turn_left", "turn", "Idle", seconds=1.8, gesture=quarter_turn(1, 1.8, 0.2)),
    Move(13, "turn_right", "turn", "Idle", seconds=1.8, gesture=quarter_turn(-1, 1.8, 0.2)),
    Move(14, "stomp", "attack", "Idle", seconds=2.2, gesture=_STOMP, strikes="toe.L", impact=0.95),
    Move(15, "topple", "fall", (Cut("Hit", (0.0, 0.4), 0.4), Cut("Death", (0.38, 0.85), 1.7))),
    Move(16, "get_up", "rise", (Cut("Death", (0.85, 0.5), 1.4), Cut("Roar", (0.72, 1.0), 1.1))),
)

_STANDING = (Cut("Idle", (0.0, 0.0), _SWEEP_SECONDS),)
_OWN_MOVES = (
    Move(2, "charge", "travel", (Cut("Idle", (0.0, 0.0), _RUN_SECONDS),), gesture=_running()),
    Move(7, "tail_sweep", "attack", _STANDING, gesture=_stepping_sweep(), strikes="tail_5"),
    Move(8, "tail_sweep_reverse", "attack", _STANDING, mirrored=True, gesture=_stepping_sweep(), strikes="tail_5"),
)

MONSTER_RECIPE = Recipe(
    body="monster",
    source="kaiju.glb",
    credit="Monster clips and proportions: Mesh2Motion (Scott Petrovic and contributors), kaiju animations (CC0)",
    scale=1.5,
    sides=("_L", "_R"),
    joints=_JOINTS,
    leg=("thigh.L", "shin.L", "hock.L", "foot.L", "toe.L"),
    arm=("upper_arm.L", "forearm.L", "hand.L"),
    swings=(
        *("neck_1", "neck_2", "head", "jaw", "upper_arm.L", "forearm.L", "hand.L"),
        *("tail_1", "tail_2", "tail_3", "tail_4", "tail_5"),
    ),
    key_joints=("hips", "jaw_tip", "tail_2", "tail_4", "tail_tip", "hand.L", "toe.L", "heel.L"),
    ornaments=_ORNAMENTS,
    moves=_MOVES,
    own_moves=_OWN_MOVES,
)
