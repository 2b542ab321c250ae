"""What the animator asks for, in the animator's terms: scene frames, and Blender's world in metres."""

import math
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import numpy as np

from ..body.performers.outfit import NO_OUTFIT, Outfit
from ..body.ranged.names import OFF_HAND_THROW, SHOOT, THROW, names_action
from ..geometry.arrays import Array
from ..state import BODIES, STEP_RATE
from ..terrain.source import TerrainSource
from .clock import Clock
from .crowds import Crowd
from .grabs import Grab
from .notes import Jump, Look, Pin, PoseKey, Slow
from .props import UNTURNED, Carry, Prop
from .story import MannerKey, Outcome

CHOREOGRAPHY_VERSION = 3
MAX_FIGHTERS = 16
SCALES = (0.25, 4.0)
RIG_UNITS = (1e-4, 1e4)  # a `scale` beyond SCALES gives the metres in one unit of its rig's file
LEAST_FALLING_WEIGHT = 0.5  # of a fighter whose falls are simulated
MAX_SECONDS = 1800
TRAVEL, OPPONENT, UNPINNED = "travel", "opponent", "free"  # headings
BOTH = "both"  # in place of a name: every fighter
NEAREST = "nearest"  # in place of a target
REACTIONS = ("flinch", "guard", "miss", "stagger", "knock_down", "parry", "death", "none")
DISPLACING = ("flinch", "stagger", "knock_down", "death")  # the reactions that a landing can go with
MAX_KNOCK_BACK = 30.0  # metres
MAX_STOP = MAX_HOLD = 120  # frames
NOTES = ("poses", "pins", "looks", "jumps")
_SINCE_VERSION_2 = {"name", "targets", "team", "scale", "on", "knock_back", "stop", "slow", "loop", *NOTES}
_SINCE_VERSION_3 = {"weight", "to", "hold", "speeds", "manners", "outcome", "shield", "only_clips", "kind", "role"}
_SINCE_VERSION_3 |= {"all_clips", "props", "carries", "disarmed", "with", "crowds", "grabs", "fly"}


@dataclass(frozen=True)
class Start:
    at: tuple[float, ...] | None = None  # (x, y), or (x, y, z) to pick a layer
    heading: float | None = None  # degrees about +Z, 0 facing -Y; default: towards the opponent


@dataclass(frozen=True)
class ActionKey:
    frame: int
    action: str | int
    speed: float = 1.0


@dataclass(frozen=True)
class PathKey:
    frame: int
    at: tuple[float, ...]
    heading: float | str = TRAVEL
    release: bool = False
    fly: bool = False  # its z is the root's height in the air, and picks no floor


@dataclass(frozen=True)
class HeadingKey:
    """Pins the heading alone. While in force it overrules the path's."""

    frame: int
    heading: float | str
    release: bool = False


@dataclass(frozen=True)
class TargetKey:
    frame: int
    target: str  # a fighter's name, or NEAREST


@dataclass(frozen=True)
class Track:
    """One fighter's keys, in order of frame."""

    start: Start = Start()
    actions: tuple[ActionKey, ...] = ()
    path: tuple[PathKey, ...] = ()
    headings: tuple[HeadingKey, ...] = ()
    targets: tuple[TargetKey, ...] = ()
    team: str | None = None  # default: one of its own
    scale: float = 1.0
    poses: tuple[PoseKey, ...] = ()
    pins: tuple[Pin, ...] = ()
    looks: tuple[Look, ...] = ()
    jumps: tuple[Jump, ...] = ()
    outfit: Outfit = NO_OUTFIT
    weight: float = 1.0  # from 0, the networks' motion as it is, to 1, where physics holds
    manners: tuple[MannerKey, ...] = ()
    carries: tuple[Carry, ...] = ()
    disarmed: int | None = None  # the frame on which its weapon leaves its hand for good


@dataclass(frozen=True, kw_only=True)
class Fighter(Track):
    name: str
    body: str
    id: int | None = None  # its noise follows this, and so survives a change of name or order. Default: its place


@dataclass(frozen=True)
class Hit:
    frame: int
    by: str
    action: str | int
    part: str | None = None
    reaction: str | None = None
    on: str | None = None  # a fight of two needs none
    knock_back: float | None = None  # metres along the ground; default: by the force of the blow
    stop: int | None = None  # frames after this one, for which the fight stands still
    to: tuple[float, ...] | None = None  # where the target's hips come down: (x, y), or (x, y, z) to pick a floor
    hold: int | None = None  # frames for which the top of the wind-up is held
    speeds: tuple[float, ...] | None = None  # of the wind-up, the strike and the recovery
    prop: str | None = None  # that is swung or thrown. A file calls it `with`

    @property
    def is_throw(self) -> bool:
        return names_action(self.action, THROW, OFF_HAND_THROW)

    @property
    def is_shot(self) -> bool:
        return names_action(self.action, SHOOT)

    @property
    def is_ranged(self) -> bool:
        """Whether something flies to the target, and arrives on the hit's frame."""
        return self.is_throw or self.is_shot


@dataclass(frozen=True)
class Lock:
    frames: tuple[int, int]
    take: str  # in a file, a path relative to it
    body: str = BOTH

    def holds(self, name: str) -> bool:
        return self.body in (BOTH, name)


@dataclass(frozen=True)
class Reroll:
    """Free choices on these frames are drawn from another seed."""

    frames: tuple[int, int]
    seed: int
    body: str = BOTH


@dataclass(frozen=True)
class Rules:
    """Switches for the corrections inside the loop."""

    rigid: bool = True
    ground: bool = True
    feet: bool = True
    walls: bool = True
    bodies: bool = True
    inertia: bool = True


NO_RULES = Rules(*[False] * len(fields(Rules)))


@dataclass(frozen=True)
class Choreography:
    frames: tuple[int, int]  # first and last, inclusive
    fps: float = 30
    seed: int = 0
    temperature: float = 0.9
    terrain: TerrainSource | None = None
    monster: Track = Track()
    hunter: Track = Track()
    hits: tuple[Hit, ...] = ()
    rules: Rules = field(default_factory=Rules)
    separation_cap: float | None = None
    locks: tuple[Lock, ...] = ()
    rerolls: tuple[Reroll, ...] = ()
    fighters: tuple[Fighter, ...] = ()  # with none, `monster` and `hunter` are the fighters
    slow: tuple[Slow, ...] = ()
    loop: bool = False  # the last frame runs into the first
    outcome: Outcome | None = None
    props: tuple[Prop, ...] = ()
    grabs: tuple[Grab, ...] = ()
    crowds: tuple[Crowd, ...] = ()  # their extras are not in the `roster`

    @cached_property
    def roster(self) -> tuple[Fighter, ...]:
        """Every fighter, each with an id."""
        listed = self.fighters or [Fighter(name=name, body=name, **vars(getattr(self, name))) for name in BODIES]
        return tuple(replace(each, id=place) if each.id is None else each for place, each in enumerate(listed))

    @property
    def tracks(self) -> tuple[Track, ...]:
        return self.fighters or (self.monster, self.hunter)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(fighter.name for fighter in self.roster)

    @cached_property
    def teams(self) -> tuple[int, ...]:
        """For each fighter, the place of the first of its team. Letter case does not part a team."""
        teams = [(each.team or "").strip().casefold() or place for place, each in enumerate(self.roster)]
        return tuple(map(teams.index, teams))

    @cached_property
    def crowd_teams(self) -> tuple[int, ...]:
        """The same for each crowd, among the crowds."""
        teams = [(each.team or "").strip().casefold() or place for place, each in enumerate(self.crowds)]
        return tuple(map(teams.index, teams))

    @property
    def weights(self) -> tuple[float, ...]:
        """Each fighter's weight. Physics needs the rules for the feet and for inertia, and without them it is 0."""
        return tuple(track.weight if self.rules.feet and self.rules.inertia else 0.0 for track in self.tracks)

    def with_track(self, fighter: int, **changes: Any) -> "Choreography":
        tracks = [replace(each, **changes) if place == fighter else each for place, each in enumerate(self.tracks)]
        changed: dict[str, Any] = (
            {"fighters": tuple(tracks)} if self.fighters else dict(zip(BODIES, tracks, strict=True))
        )
        return replace(self, **changed)

    @property
    def scene_frames(self) -> Array:
        return np.arange(self.frames[0], self.frames[1] + 1)

    @cached_property
    def steps(self) -> int:
        return math.ceil(self.step_at(self.frames[1])) + 1

    def step_at(self, frame: float) -> float:
        """The fractional row of a scene frame. Rounded, so that a frame on a step is never a hair before it."""
        return round((self.clock_at(frame) - self.frames[0]) * STEP_RATE / self.fps, 9)

    def frame_at(self, step: Any) -> Any:
        """The first, where the fight stands still."""
        return self._clock.frame_of(self.frames[0] + step * self.fps / STEP_RATE)

    def clock_at(self, frame: float) -> float:
        """The frame, less the time that slow motion and hit-stop have taken out of the fight."""
        return self._clock.at(frame)

    @cached_property
    def _clock(self) -> Clock:
        return Clock(self.frames, self.slow, [(hit.frame, hit.frame + hit.stop) for hit in self.hits if hit.stop])

    @cached_property
    def hits_before(self) -> dict[Hit, Hit]:
        """For each hit, the same fighter's last one."""
        by_fighter = ([hit for hit in self.hits if hit.by == name] for name in self.names)
        return {hit: before for own in by_fighter for before, hit in pairwise(own) if before.frame < hit.frame}

    def key_frame(self, step: int) -> int:
        """The first scene frame on which an action key takes that step, or a later one."""
        return math.ceil(round(self.frame_at(step), 6))

    def to_json(self) -> dict[str, Any]:
        """As the earliest version that can hold it, so that an earlier release still reads what it can play."""
        data = _plain(asdict(replace(self, crowds=())))
        if self.crowds:
            data["crowds"] = [crowd.to_json() for crowd in self.crowds]
        for name in BODIES if self.fighters else ():
            del data[name]
        tracks = data["fighters"] if self.fighters else [data[name] for name in BODIES]
        for track, name in product(tracks, ("scale", "weight")):
            if track[name] == 1:
                del track[name]
        for key in (key for track in tracks for key in track.get("poses", ())):
            key["rotations"] = dict(key.get("rotations", ()))
        path_keys = [key for track in tracks for key in track.get("path", ())]
        for key in (key for key in path_keys if not key["fly"]):
            del key["fly"]
        for track, own in zip(tracks, self.tracks, strict=True):
            del track["outfit"]
            track.update(own.outfit.to_json())
        for hit in data.get("hits", ()):
            if "prop" in hit:
                hit["with"] = hit.pop("prop")
        for prop in data.get("props", ()):
            if tuple(prop["rotation"]) == UNTURNED:
                del prop["rotation"]
        if not self.loop:
            del data["loop"]
        weapons = [track.get("weapon") or {} for track in tracks]
        clips = [clip for track in tracks for clip in track.get("clips", ())]
        used = {name for item in (data, *tracks, *path_keys, *weapons, *clips, *data.get("hits", ())) for name in item}
        if used & _SINCE_VERSION_3:
            return {"version": 3, **data}
        newer = bool(used & _SINCE_VERSION_2)
        newer |= any(hit.reaction in REACTIONS[3:] for hit in self.hits)
        newer |= any(track.outfit != NO_OUTFIT for track in self.tracks)
        return {"version": 2 if newer else 1, **data}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items() if item is not None and item != ()}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value
