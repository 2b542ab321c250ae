"""What a whole fight should reach. docs/measures.md and the tests both read it from here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    limit: float
    at_least: bool = False  # otherwise at most

    def is_met(self, value: float) -> bool:
        return value >= self.limit if self.at_least else value <= self.limit


FIGHT_TARGETS = {
    "jolt": Target(1.1),
    "worst_jolt": Target(1.5),
    "slide": Target(0.03),
    "floating": Target(0.0),
    "sunk_frames": Target(0.01),
    "deep_blow_frames": Target(0.001),
    "crowded_frames": Target(0.005),
    "reactions_caused": Target(1.0, at_least=True),
    "contacts_answered": Target(1.0, at_least=True),
    "correction": Target(0.025),
    "penetrating_frames": Target(0.0),
    "penetrating_frames_2cm": Target(0.01),
    "planted_slide": Target(0.03),
    "planted_share": Target(0.6, at_least=True),
    "pops": Target(0.01),
    "bone_stretch": Target(0.001),
    "overlapping_frames": Target(0.01),
}
HIT_GAP = 0.03  # metres from its part, within which a keyed blow touches
HIT_DEPTH = 0.05  # metres that a keyed blow may go into any part of its target
JOINT_ERROR = {
    "monster": Target(0.03),
    "hunter": Target(0.02),
    "blade_tip": Target(0.08),
}  # from the teacher, in metres
