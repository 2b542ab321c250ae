"""Each measure of a take in words, and how its figure is written."""

from typing import NamedTuple


class Definition(NamedTuple):
    unit: str  # see `tables.number`
    words: str


SCENE_MEASURES = {
    "jolt": Definition(
        "ratio",
        "In the 0.3 s after a change of action, the worst joint's acceleration over an allowance. The allowance is the "
        "joint's peak in either action's clip at the speed played, plus 6 d / 0.3² for the distance d that it covers "
        "relative to the root, plus 1.5 Δv / 0.3 for the root's change of velocity, plus 8 m/s². This is the 95th "
        "percentile over all changes. Accelerations are taken at each frame over 1/20 s, as the clips' peaks are. "
        "The frames from 0.07 s before the body deals or takes a blow to 0.2 s after it are set aside",
    ),
    "worst_jolt": Definition("ratio", "The largest of those"),
    "jolt_with_contacts": Definition("ratio", "The 95th percentile with no frames set aside"),
    "slide": Definition(
        "cm/s",
        "The mean level speed of the soles, weighted by 2 - 2^(h / 2.5 cm) for a height h under 2.5 cm. Every low "
        "point of a foot counts, so a foot that twists round a held toe slides, and one that rolls from heel to toe "
        "does not",
    ),
    "standing_slide": Definition("cm/s", "The same without knock-downs and deaths, in which a rag doll's feet skid"),
    "floating": Definition(
        "%",
        "The share of frames with no part within 3 cm of the ground, outside a flight. In a flight the centre of mass "
        "stays within 2 cm of an arc that falls at 0.7 to 1.3 g. A blow may change a flight's course, so the 0.1 s "
        "after one is set aside. So is a body that flies on wings",
    ),
    "unsupported": Definition(
        "weights",
        "The mean share of the body's weight that nothing accounts for. The segments' centres are smoothed by a "
        "Gaussian of 1/15 s. Their accelerations need a force, and a torque about the centre of mass, which is taken "
        "over 1 m. This is the distance from those six numbers to the nearest that the supports can give with friction "
        "1. A support is a square of 10 cm under each part that is within 6 cm of the ground, 1/15 s either way. The "
        "frames within 1/6 s of a contact, of a grab or of either end are set aside",
    ),
    "unsupported_frames": Definition("%", "The share of frames on which that is over 0.1"),
    "skin_depth": Definition("cm", "The deepest that the surface gets under the ground or into a wall"),
    "sunk_frames": Definition("%", "The share of frames on which that is over 2 cm"),
    "blow_depth": Definition(
        "cm",
        "How deep the striking part gets in any part of the target, through a whole swing. This is the median over the "
        "swings that enter it",
    ),
    "worst_blow_depth": Definition("cm", "The largest of those"),
    "blow_speed": Definition("m/s", "The speed of the striking part where it touches; the 99th percentile of blows"),
    "deep_blow_frames": Definition(
        "%", "The share of frames with an attack's striking part, or a weapon at any time, over 10 cm inside anyone"
    ),
    "crowded_frames": Definition("%", "The share of frames with the trunk, head or tail over 5 cm inside another's"),
    "limbs_inside": Definition(
        "%",
        "The share of frames with any part over 3 cm inside another fighter, or inside a part of its own that is not "
        "its neighbour. Neighbours meet at a joint, or overlap in the rest pose",
    ),
    "attacks": Definition("count", "How often the body begins an attack"),
    "attacks_connected": Definition("%", "The share of those that come within 3 cm of another body or its weapon"),
    "reactions": Definition("count", "How often the body begins a reaction, a fall or a death, keyed ones included"),
    "reactions_caused": Definition(
        "%",
        "The share of those that begin during a contact, or up to 0.5 s after it. A contact is a striking part within "
        "3 cm of the body on some frame of an attack, its own blow within 3 cm of another's weapon, or a grab",
    ),
    "open_contacts": Definition("count", "Contacts while the body is not guarding, dodging, reacting or down"),
    "contacts_answered": Definition(
        "%",
        "The share of those that get a reaction within 0.5 s, or a shudder: within 0.3 s the struck joint moves 2 cm "
        "along the blow, beyond the networks' pose",
    ),
    "correction": Definition(
        "cm", "The mean distance, in the root's frame, from where PoseGPT put the joints to where the take has them"
    ),
}

THRESHOLD_MEASURES = {
    "penetrating_frames": Definition("%", "The share of frames with a capsule over 15 cm under the ground"),
    "penetrating_frames_2cm": Definition("%", "The same for 2 cm"),
    "depth": Definition("cm", "The mean over frames of the deepest capsule's depth beyond 15 cm"),
    "skate": Definition(
        "cm/s", "The mean level speed of a toe whose sole is within 8 cm of the ground, and rises under 3 cm a step"
    ),
    "skate_share": Definition("%", "The share of samples that count as skate"),
    "planted_slide": Definition(
        "cm/s", "The mean level speed of a toe that is flagged as planted, or is within 1 cm of the ground for 3 steps"
    ),
    "planted_share": Definition("%", "The share of steps with such a foot"),
    "pops": Definition(
        "%",
        "The share of changes of action or of footing at which a joint's second difference exceeds 1.5 times its "
        "largest in the clips involved plus 2 cm, or its twist's does plus 5°. The root is not counted",
    ),
    "bone_stretch": Definition("%", "A bone's length's standard deviation over its mean, averaged over bones"),
    "overlapping_frames": Definition(
        "%", "The share of frames with the smaller torso over 5 cm inside the larger body"
    ),
    "separation": Definition("m", "The mean level distance between the roots"),
}
