"""What an entry in the problem list holds, and its words."""

from dataclasses import dataclass

from ..geometry.arrays import Array
from ..take.take import Take

_WORDS = {
    "missed_hit": "misses by {size:.2f} m",
    "unwanted_hit": "touches in a near miss",
    "missed_throw": "flies {size:.2f} m wide or short",
    "stopped_short": "is stopped {size:.1f} m short",
    "not_loosed": "is never let fly",
    "flies_through": "flies through a fighter",
    "missed_prop": "misses a prop by {size:.2f} m",
    "missed_grab": "misses a grab by {size:.2f} m",
    "broken_grab": "loses its hold early",
    "slipped_grip": "grip slips {cm:.0f} cm",
    "grab_inside": "{cm:.0f} cm inside in a grab",
    "too_heavy": "throws with {size:.1f} times its strength",
    "too_fast": "too fast, {size:.1f} m/s",
    "wall": "in a wall, {size:.2f} m",
    "no_ground": "off the terrain for {size:.1f} m",
    "no_way": "has no way to its target, {size:.1f} m short",
    "key_in_wall": "keyed inside a wall",
    "no_floor": "keyed {size:.1f} m from any floor",
    "short_knock_back": "thrown {size:.1f} m short",
    "missed_landing": "comes down {size:.1f} m from its mark",
    "unsupported": "unsupported, {size:.1f} of its weight",
    "missed_outcome": "outlives the outcome",
    "lost_key": "ignores a key",
    "locked_key": "is locked against a key",
    "locked_ground": "locked {cm:.0f} cm off ground",
    "penetration": "{cm:.0f} cm under ground",
    "overlap": "overlaps {cm:.0f} cm",
    "among_extras": "walks through an extra",
    "slide": "slides {cm:.0f} cm",
    "floating": "floats {cm:.0f} cm up",
    "deep_blow": "blow {cm:.0f} cm deep",
    "deep_hit": "hit {cm:.0f} cm deep",
    "limb_inside": "limb {cm:.0f} cm inside",
    "leap": "leaps {cm:.0f} cm",
    "dragged": "dragged {size:.1f} m while down",
    "missed_pose": "misses a pose by {size:.0f}°",
    "missed_pin": "misses a pin by {cm:.1f} cm",
    "missed_look": "misses a look by {size:.0f}°",
    "missed_jump": "misses a landing by {cm:.0f} cm",
    "short_jump": "jumps downwards at {size:.1f} m/s",
    "blocked_jump": "jumps {size:.1f} m through the ground",
}
_ROLL = "or Roll Again over these frames"
_ADVICE = {
    "missed_hit": "Start the attacker nearer, key the hit later, or choose a part or an attack that is in reach",
    "unwanted_hit": "Free the attacker from its path, or key the target to stand still",
    "missed_throw": "Bring the fighters nearer, or let go earlier: nobody throws that hard",
    "stopped_short": "Move the fighters until nothing is between them, or let go earlier for a higher arc",
    "not_loosed": "Leave time to pick up and to wind up, and free the attacker from locks and falls there",
    "flies_through": "Key that fighter out of the way, or move the hit",
    "missed_prop": "Give the fighter time and freedom to walk there, or put the prop where a hand can reach it",
    "missed_grab": "Give the holder time and freedom to get there, or choose a grip that it can reach",
    "broken_grab": "Let go before either of the two goes down, and keep their paths and locks together",
    "slipped_grip": "Slow the path down, keep the two away from walls, or choose a grip that is nearer",
    "grab_inside": f"Choose another grip, or sizes that are more alike, {_ROLL}",
    "too_heavy": "Bring the landing nearer, or make the thrower larger",
    "too_fast": "Move the path's keys further apart in time, or its points closer together",
    "wall": f"Keep its keys further from the wall, or leave it a way round, {_ROLL}",
    "no_ground": "Move the path's points so that the whole path is on the terrain",
    "no_way": "Widen a door, add stairs, or start it nearer. The Walkable overlay shows where it can go",
    "key_in_wall": "Move the key on to open ground",
    "no_floor": "Move the key down or up to the floor that the fighter should be on",
    "short_knock_back": "Throw it away from walls and other fighters, and free it from its path and its keys there",
    "missed_landing": "Move the mark away from walls and other fighters, and free the target from its keys there",
    "unsupported": f"Give the move more time, or spread its keys further apart, {_ROLL}",
    "missed_outcome": f"Free both sides from their keys for 3 s before the outcome, key the last hit, {_ROLL}",
    "lost_key": "Move this key or its neighbour, so that they do not overlap. After a death, key Get Up first",
    "locked_key": "Shorten or remove the lock, or move the key out of it",
    "locked_ground": "Put the ground back, or remove the lock",
    "penetration": f"Move the fighter to flatter ground, {_ROLL}",
    "overlap": f"Key the fighters further apart, {_ROLL}",
    "among_extras": "Extras do not see named fighters. Make their crowd avoid that place, or key the fighter away",
    "slide": "Slow the path down, or let the model choose the gait",
    "floating": "Key another action just before this one, or correct the hips by hand",
    "deep_blow": f"Key it as a hit, so that it is aimed, or keep the fighters further apart, {_ROLL}",
    "deep_hit": "Aim at a part that is nearer the attacker, or use another attack",
    "limb_inside": f"Key the fighters further apart, {_ROLL}",
    "leap": "Give the fighter more time before the next position key or lock",
    "dragged": "Leave time to get up before the next position key or lock, or keep less of the rest",
    "missed_pose": "Shorten the hold of the pose before, or move the key out of the lock",
    "missed_pin": "Bring the point nearer or lower, or give the fighter time and freedom to walk there",
    "missed_look": "Let the fighter turn, or key an action that leaves its head free",
    "missed_jump": "Move the jumps apart, or out of the lock",
    "short_jump": "Land later: nothing falls that far in so few frames",
    "blocked_jump": "Land later for a higher arc, or take off nearer the edge",
}


@dataclass(frozen=True)
class Problem:
    frames: tuple[int, int]
    body: str
    joint: str
    kind: str
    size: float  # metres, or metres a second for a speed, degrees for a pose or a look, or body weights
    worst: int | None = None  # the frame to look at, if not the first
    other: str | None = None  # the fighter that it is inside, in a fight of more than two
    against: str | None = None  # the key that contradicts it, in words


@dataclass(frozen=True)
class HitResult:
    frame: int
    landed: bool
    gap: float  # metres
    depth: float | None = None  # metres in any part of the target through the whole swing; negative for a gap
    as_keyed: bool | None = None  # it landed or, if a near miss was keyed, it swung clear


def describe(problem: Problem) -> str:
    words = _WORDS.get(problem.kind, "").format(size=problem.size, cm=100 * problem.size) or problem.kind
    if problem.other:
        words += f" ({problem.other})"
    if problem.against:
        words += f", against {problem.against}"
    return words


def advice(problem: Problem) -> str:
    """What to try."""
    return _ADVICE.get(problem.kind, "")


def problem_on(
    take: Take, rows: slice, body: int, joint: str, kind: str, sizes: Array, other: int | None = None
) -> Problem:
    """Make the problem that lasts for `rows` of the take. `sizes` has its size on each of those rows."""
    frames = take.frames[rows].tolist()
    inside = take.names[other] if other is not None and len(take.cast) > 2 else None
    worst = frames[sizes.argmax()]
    return Problem((frames[0], frames[-1]), take.names[body], joint, kind, float(sizes.max()), worst, inside)
