"""What a whole fight should reach. docs/measures.md and the tests both read it from here."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    limit: float
    at_least: bool = False  # otherwise at most
    up_to: float = math.inf  # with `at_least`, the top of a range

    def is_met(self, value: float) -> bool:
        return self.limit <= value <= self.up_to if self.at_least else value <= self.limit


FIGHT_TARGETS = {
    "jolt": Target(1.1),
    "worst_jolt": Target(1.5),
    "slide": Target(0.02),
    "standing_slide": Target(0.02),
    "floating": Target(0.0),
    "sunk_frames": Target(0.01),
    "deep_blow_frames": Target(0.001),
    "crowded_frames": Target(0.005),
    "limbs_inside": Target(0.01),
    "correction": Target(0.025),
    "penetrating_frames": Target(0.0),
    "penetrating_frames_2cm": Target(0.01),
    "planted_slide": Target(0.03),
    "planted_share": Target(0.6, at_least=True),
    "pops": Target(0.01),
    "bone_stretch": Target(0.001),
    "overlapping_frames": Target(0.01),
}
# These are also taken over random changes of action.
CHANGE_MEASURES = ("jolt", "worst_jolt", "slide", "standing_slide", "limbs_inside")
# Where reactions and attacks are keyed at random, these say nothing.
FREE_FIGHT_TARGETS = {
    "reactions_caused": Target(1.0, at_least=True),
    "contacts_answered": Target(1.0, at_least=True),
    "deep_blow_frames": FIGHT_TARGETS["deep_blow_frames"],
    "attacks_connected": Target(0.35, at_least=True, up_to=0.75),
    "blow_speed": Target(35.0),
    "unsupported": Target(0.03),
    "unsupported_frames": Target(0.06),
}
FALL_TARGETS = {
    "along_blow": Target(0.9, at_least=True),
    "least_difference": Target(5.0, at_least=True),  # degrees
    "past_limit": Target(0.0),
    "depth": Target(0.02),
    "speed_at_rest": Target(0.0),
    "worst_landing": Target(0.2),
}
BLOW_TARGETS = {
    "clean": Target(0.95, at_least=True),
    "unreported": Target(0),
    "part": Target(30),  # degrees
    "hips": Target(90),  # under a right angle, they give way with the blow
    "miss": Target(0.2),
    "gravity": Target(0.8, at_least=True, up_to=1.2),
}
HIT_GAP = 0.03  # metres from its part, within which a keyed blow touches
HIT_DEPTH = 0.05  # metres that a keyed blow may go into any part of its target
JOINT_ERROR = {
    "monster": Target(0.03),
    "hunter": Target(0.02),
    "blade_tip": Target(0.08),
}  # from the teacher, in metres
DUEL_TARGETS = {
    "defended": Target(0.5, at_least=True, up_to=0.75),
    "in_exchanges": Target(0.5, at_least=True),
    "guard_up": Target(0.8, at_least=True),
}
OUTCOMES_ON_TIME = Target(0.95, at_least=True)
LIMP = Target(0.8)
SAMENESS = Target(3.0, at_least=True)  # degrees
NEARER_THAN_TABLE = Target(0.25, at_least=True)
SET_TARGETS = {
    "arrived": Target(1.0, at_least=True),
    "longest_way": Target(1.2),
    "wall_depth": Target(0.05),
    "on_their_frame": Target(0.95, at_least=True),
    "worst_grip": Target(0.01),
    "first": Target(5.0),  # seconds
}
GRAB_TARGETS = {
    "worst_gap": Target(0.02),
    "worst_depth": Target(0.05),
    "worst_slip": Target(0.03),
    "unreported": Target(0),
    "landing": Target(0.2),
    "on_their_point": Target(0.95, at_least=True),
}
FLIGHT_TARGETS = {
    "key_miss": Target(0.01),
    "bite_key_miss": Target(0.01),
    "wing_depth": Target(0.0),
    "on_its_feet": Target(1.0, at_least=True),
    "banks_in": Target(0.95, at_least=True),
    "bites_landed": Target(0.95, at_least=True),
    "shots_landed": Target(0.95, at_least=True),
    "fell": Target(1.0, at_least=True),
    "least_gravity": BLOW_TARGETS["gravity"],
    "most_gravity": BLOW_TARGETS["gravity"],
    "fall_depth": FALL_TARGETS["depth"],
}
