"""A take: one simulated fight, with everything that report, export and paint need. It is stored, never re-derived."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...archives import pack_arrays, unpack_arrays
from ...errors import MarionetteError, TakeError
from ...files import read_bytes, write_bytes
from ..body.bodies import Bodies, body_from_json, layout_of
from ..body.bridge import Pose, fit_pose, fit_rigid, world_rotations
from ..body.skeleton import ROOT, Skeleton
from ..body.ways import STYLE_ROW
from ..choreography.checked_json import decoded
from ..choreography.choreography import Choreography
from ..choreography.crowds import Crowd
from ..choreography.file import parse_choreography
from ..choreography.shared_names import with_shared_names
from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from
from ..routes.searches import SEARCH_SIZE
from ..state import BODIES, HUNTER, Layout, root_rotation
from ..terrain.terrain import Terrain
from .aloft import ALOFT_SIZE
from .battle import Battle
from .extras import Extra, extras_of, scene_steps, spell_out
from .grabs import PlayedGrab, grab_from
from .loose import TRACK_COLUMNS, TURN, Grip, LooseMotion
from .props import NO_HOLDER, Launch, PropKind, PropMotion

TAKE_VERSION = 3
_FIRST_WITH_ROTATIONS = 3  # earlier versions stored a step as joint positions alone
LIKELIEST = 4
CONDITIONS = ("hurt", "tired", "wounded", "part")  # the first three are from 0 to 1, and the last is the wounded joint
TERRAIN_MARGIN = 100.0  # metres of terrain kept around the fight


@dataclass(frozen=True)
class FighterMotion:
    """One body's part of a take. Points include the weapon's."""

    pose: Pose  # on each of T steps
    points: Array  # (T, P, 3) where that puts the joints
    planted: Array  # (T, legs)
    scene_points: Array  # (F, P, 3) per scene frame
    scene_pose: Pose  # in which the weapon stays in the hand
    weapon: LooseMotion | None = None  # per scene frame, if it is ever loose. Its origin is its grip

    @property
    def is_weapon_loose(self) -> Array:
        """(F,)"""
        return self.weapon.is_loose if self.weapon else np.zeros(len(self.scene_points), bool)

    def scene_turns(self, skeleton: Skeleton, rows: slice | Array) -> Array:
        """Matrices (F, P, 3, 3) that turn each bone from its rest pose into the world, a loose weapon's included."""
        turns = world_rotations(skeleton, self.scene_pose[rows])
        if self.weapon:
            weapon = self.weapon[rows]
            turns[weapon.is_loose, -skeleton.weapon_points :] = matrix_from(weapon.track[weapon.is_loose, None, TURN])
        return turns


@dataclass(frozen=True)
class NetworkOutputs:
    """What the networks wanted on each step, before keys and rules had their say."""

    raw_pose: Array  # (T, 258)
    likeliest: Array  # (T, 2, LIKELIEST) action ids
    chances: Array  # (T, 2, LIKELIEST); all 0 on a step that has no choice to make


@dataclass(frozen=True)
class Contact:
    """A striking part's first touch of another fighter in one swing. Fighters are their places in the cast."""

    step: float  # fractional
    by: int
    on: int
    part: str  # the joint at which the struck capsule ends
    point: tuple[float, ...]
    normal: tuple[float, ...]
    speed: float  # metres a second
    outcome: str
    direction: tuple[float, ...] = (0.0, 0.0, 0.0)  # in which the blow pushes
    item: str | None = None  # the prop that is swung or thrown, or ARROW
    launched: float | None = None  # the step of its launch, if it has flown


@dataclass(frozen=True, eq=False)
class Take:
    choreography: Choreography
    cast: Bodies
    terrain: Terrain
    state: Array  # (T, 276) for a monster and a hunter; see `Layout`
    origins: Array  # (N, 3) the roots before row 0
    actions: Array  # (T, N) ids
    progress: Array  # (T, N) through those actions, 0 to 1
    frames: Array  # (F,)
    bodies: tuple[FighterMotion, ...]
    network_outputs: NetworkOutputs | None = None
    contacts: tuple[Contact, ...] = ()
    conditions: Array | None = None  # (T, N, CONDITIONS) after each step. Versions 1 and 2 have none
    styles: Array | None = None  # (T, N, STYLE_ROW) of the action that each is playing. Nor do they have these
    props: tuple[PropMotion, ...] = ()  # the choreography's in their order, and then the arrows
    launches: tuple[Launch, ...] = ()
    fetched: Array | None = None  # (C, TRACK_COLUMNS) where each carry's prop was expected, in the order of the cast
    searches: Array | None = None  # (T, N, SEARCH_SIZE) if anyone has looked for a way
    aloft: Array | None = None  # (T, N, ALOFT_SIZE) if anyone opens its wings
    grabs: tuple[PlayedGrab, ...] = ()  # keyed and free, in the order in which they seize
    battle: Battle | None = None  # of its crowds. A take that is sent without its terrain has none either
    stored: bytes = field(default=b"", init=False, repr=False)  # an edited copy does not inherit them

    @property
    def names(self) -> tuple[str, ...]:
        return self.choreography.names

    @cached_property
    def extras(self) -> list[Extra]:
        return extras_of(self.battle, self.choreography)

    def motion_of(self, name: str) -> FighterMotion:
        """Of a named fighter or an extra."""
        if name in self.names:
            return self.bodies[self.names.index(name)]
        for extra in (each for each in self.extras if each.name == name):
            steps = self.choreography.steps
            played, shown = extra.poses(np.arange(steps)), extra.poses(scene_steps(self.choreography))
            poses = played.pose().as_stored(), shown.pose().as_stored()
            return FighterMotion(poses[0], played.points, extra.planted[:steps], shown.points, poses[1])
        raise TakeError(f"the take has no fighter {name!r}; its named ones are {', '.join(self.names)}")

    @property
    def layout(self) -> Layout:
        return layout_of(self.cast)

    @property
    def scene_terrain(self) -> Terrain:
        """For queries whose first axis is that of the scene frames."""
        return self.terrain.on(self.frames)

    @property
    def step_terrain(self) -> Terrain:
        """For those whose first axis is that of the steps."""
        return self.terrain.on(self.choreography.frame_at(np.arange(len(self.state))))

    @cached_property
    def scene_steps(self) -> Array:
        """The fractional step (F,) of each scene frame."""
        return np.array([self.choreography.step_at(frame) for frame in self.frames.tolist()])

    def row_of(self, frame: int) -> int:
        if not self.frames[0] <= frame <= self.frames[-1]:
            span = f"{self.frames[0]} to {self.frames[-1]}"
            raise TakeError(f"frame {frame} is outside the take; choose frames from {span}")
        return int(frame - self.frames[0])

    def action_names(self, frame: int) -> list[str]:
        """What each body is doing on a scene frame."""
        ids = self.actions[int(self.choreography.step_at(frame))]
        return [body.actions.find(int(number)).name for body, number in zip(self.cast, ids, strict=True)]

    def to_bytes(self, with_terrain: bool = True) -> bytes:
        return pack_arrays(self.to_arrays(with_terrain), compress=True)

    def to_arrays(self, with_terrain: bool = True) -> dict[str, Any]:
        ids, timing = fighter_ids(self.choreography), self.choreography
        listed = zip(timing.roster, ids, strict=True)
        meta = {
            "version": TAKE_VERSION,
            "choreography": with_shared_names(timing).to_json(),
            "fighters": [{"name": each.name, "id": key, "body": each.body, "team": each.team} for each, key in listed],
            "contacts": [_without_nones(asdict(contact)) for contact in self.contacts],
            "props": [{"name": each.name, "id": each.id, "kind": each.kind, "size": each.size} for each in self.props],
            "launches": [asdict(launch) for launch in self.launches],
            "grabs": [asdict(grab) for grab in self.grabs],
        }
        arrays = {name: getattr(self, name) for name in ("state", "origins", "actions", "progress", "frames")}
        for key, body, played in zip(ids, self.cast, self.bodies, strict=True):
            meta[key], joints = json.loads(body.described), len(body.skeleton.flesh) + 1
            arrays |= {
                key: played.points[:, :joints],
                f"hips_{key}": played.pose.hips,
                f"rotations_{key}": played.pose.rotations,
                f"planted_{key}": played.planted,
                f"scene_{key}": played.scene_points[:, :joints],
                f"scene_hips_{key}": played.scene_pose.hips,
                f"scene_rotations_{key}": played.scene_pose.rotations,
            }
            for suffix in _weapon_suffixes(key) if body.skeleton.weapon_points else ():
                arrays[f"weapon{suffix}"] = played.points[:, joints:]
                arrays[f"scene_weapon{suffix}"] = played.scene_points[:, joints:]
            if played.weapon:
                arrays[f"scene_weapon_track_{key}"] = played.weapon.track
                arrays[f"scene_weapon_grips_{key}"] = played.weapon.grips
        for prop in self.props:
            arrays[f"scene_{prop.id}"] = prop.track
            arrays[f"scene_holders_{prop.id}"] = prop.holders
            arrays[f"scene_visible_{prop.id}"] = prop.visible
        arrays |= vars(self.network_outputs) if self.network_outputs else {}
        arrays |= _without_nones(
            {name: getattr(self, name) for name in ("conditions", "styles", "fetched", "searches", "aloft")}
        )
        terrain = self.terrain.to_arrays() if with_terrain else {}
        if self.battle is not None and with_terrain:
            arrays["battle"] = np.frombuffer(self.battle.stored, np.uint8)
            spell_out(self.battle, timing, meta, arrays)
        return {**arrays, **terrain, "meta": json.dumps(meta)}

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "the take", terrain: Terrain | None = None) -> "Take":
        """`terrain` is for a take that was stored without its own."""
        with _reading(source):
            return cls.from_arrays(unpack_arrays(data), source, terrain)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], source: str = "the take", terrain: Terrain | None = None) -> "Take":
        with _reading(source):
            meta = decoded(str(arrays["meta"]))
            if meta["version"] > TAKE_VERSION:
                raise TakeError(
                    f"{source} has version {meta['version']}, newer than this release; update Marionette Fights"
                )
            if terrain is None or "terrain_vertices" in arrays:
                terrain = Terrain.from_arrays(arrays)
            if "battle" not in arrays:
                return _read(arrays, meta, terrain)
            battle = Battle.from_bytes(arrays["battle"].tobytes())
            return with_battle(_read(*_without_extras(arrays, meta), terrain), battle)

    def stored_as(self, data: bytes) -> "Take":
        """Remembers the bytes that it was read from, so that it can be stored or sent without being packed again."""
        object.__setattr__(self, "stored", data)
        return self


def fighter_ids(choreography: Choreography) -> tuple[str, ...]:
    """What a take's arrays are named by. A fighter's name is the user's text, and never a key."""
    return tuple(f"fighter_{each.id}" for each in choreography.roster) if choreography.fighters else BODIES


def _without_nones(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _weapon_suffixes(key: str) -> tuple[str, ...]:
    """The first is that of version 1 too."""
    return ("", f"_{key}") if key == BODIES[HUNTER] else (f"_{key}",)


@contextmanager
def _reading(source: str) -> Iterator[None]:
    try:
        yield
    except TakeError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, MarionetteError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise TakeError(f"{source} is not a readable take: {cause}; simulate it again") from error


def near_terrain(terrain: Terrain, bodies: Sequence[Array], crowds: Sequence[Crowd] = ()) -> Terrain:
    """What a take keeps of it, given each body's points on every step."""
    corners = [axes.to_state([(*corner[:2], 0.0) for corner in crowd.area]) for crowd in crowds]
    return terrain.cropped(np.concatenate([*(points[:, ROOT] for points in bodies), *corners]), TERRAIN_MARGIN)


def with_battle(take: Take, battle: Battle | None) -> Take:
    """It keeps the bytes that it was read from, which hold no battle. Raises ValueError if that is not its own."""
    crowds = take.choreography.crowds
    if battle is not None:
        extras = [(place, number) for place, crowd in enumerate(crowds) for number in crowd.shown]
        is_whole = extras == list(zip(battle.crowds.tolist(), battle.numbers.tolist(), strict=True))
        if not is_whole or len(battle.roots) < take.choreography.steps:
            raise ValueError("its battle is not that of its crowds")
    return replace(take, battle=battle).stored_as(take.stored)


def save_take(take: Take, path: Path) -> None:
    write_bytes(path, take.to_bytes())


def load_take(path: Path) -> Take:
    return Take.from_bytes(read_bytes(path, "take", TakeError), str(path))


def _without_extras(arrays: dict[str, Array], meta: dict) -> tuple[dict[str, Array], dict]:
    """Undo what `spell_out` has added to the named fighters' arrays and contacts."""
    named = sum("crowd" not in each for each in meta["fighters"])
    own = {name: arrays[name][:, :named] for name in ("actions", "progress")} | {"origins": arrays["origins"][:named]}
    return arrays | own, meta | {"contacts": [each for each in meta["contacts"] if each["by"] < named]}


def _read(arrays: dict[str, Array], meta: dict, terrain: Terrain) -> Take:
    choreography = parse_choreography(meta["choreography"])
    ids, count = fighter_ids(choreography), len(choreography.roster)
    cast = tuple(
        body_from_json(each.name, meta[key], "" if each.name == each.body else each.body, each.scale)
        for each, key in zip(choreography.roster, ids, strict=True)
    )
    layout = layout_of(cast)
    steps, frames = choreography.steps, choreography.frames[1] - choreography.frames[0] + 1

    def array(name: str, *shape: int) -> Array:
        if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
            raise ValueError(f"its array {name!r} is not {' x '.join(map(str, shape))} finite numbers")
        return arrays[name]

    def points(prefix: str, body: int, rows: int) -> Array:
        armed, suffix = cast[body].skeleton.weapon_points, _weapon_suffixes(ids[body])[0]
        weapon = [array(f"{prefix}weapon{suffix}", rows, armed, 3)] if armed else []
        return np.concatenate([array(prefix + ids[body], rows, layout.points[body] - armed, 3), *weapon], axis=1)

    def step_poses(body: int, joints: Array) -> Pose:
        if meta["version"] < _FIRST_WITH_ROTATIONS:
            skeleton = cast[body].skeleton
            facing = root_rotation(array("state", steps, layout.size), body, layout)
            fitted = fit_pose(skeleton, fit_rigid(skeleton, joints), facing, rigid=True)
            return fitted.as_stored()
        hips = array(f"hips_{ids[body]}", steps, 3)
        return Pose(joints[:, ROOT], hips, array(f"rotations_{ids[body]}", steps, layout.points[body], 4))

    def loose_weapon(body: int) -> LooseMotion | None:
        if f"scene_weapon_track_{ids[body]}" not in arrays:
            return None
        grips = array(f"scene_weapon_grips_{ids[body]}", frames)
        if not (cast[body].skeleton.weapon_points and np.isin(grips, list(Grip)).all()):
            raise ValueError(f"{cast[body].name} has no weapon to drop, or a grip on it that is not known")
        return LooseMotion(array(f"scene_weapon_track_{ids[body]}", frames, TRACK_COLUMNS), grips)

    def prop(listed: dict[str, Any]) -> PropMotion:
        key = str(listed["id"])
        holders = array(f"scene_holders_{key}", frames)
        width, height, depth = map(float, listed["size"])
        if not np.isin(holders, range(NO_HOLDER, count)).all():
            raise ValueError("a prop is held by a fighter that it does not have")
        track = array(f"scene_{key}", frames, TRACK_COLUMNS)
        visible = array(f"scene_visible_{key}", frames).astype(bool)
        size = width, height, depth
        return PropMotion(str(listed["name"]), key, PropKind(listed["kind"]), size, track, holders, visible)

    bodies = []
    for index, (key, body) in enumerate(zip(ids, cast, strict=True)):
        joints = points("", index, steps)
        scene = points("scene_", index, frames)
        hips = array(f"scene_hips_{key}", frames, 3)
        pose = Pose(scene[:, ROOT], hips, array(f"scene_rotations_{key}", frames, layout.points[index], 4))
        planted = array(f"planted_{key}", steps, len(body.skeleton.legs)).astype(bool)
        bodies.append(FighterMotion(step_poses(index, joints), joints, planted, scene, pose, loose_weapon(index)))
    choices = (array(name, steps, count, LIKELIEST) for name in ("likeliest", "chances"))
    contacts = [Contact(**each) for each in meta.get("contacts", ())]
    if not all(each.by in range(count) and each.on in range(count) for each in contacts):
        raise ValueError("a contact is of a fighter that it does not have")
    props = tuple(prop(each) for each in meta.get("props", ()))
    launches = [Launch(**each) for each in meta.get("launches", ())]
    if not all(each.by in range(count) and each.track in (None, *range(len(props))) for each in launches):
        raise ValueError("a launch is of a fighter or a prop that it does not have")
    carries = sum(len(track.carries) for track in choreography.tracks)
    return Take(
        choreography,
        cast,
        terrain,
        array("state", steps, layout.size),
        array("origins", count, 3),
        array("actions", steps, count),
        array("progress", steps, count),
        array("frames", frames),
        tuple(bodies),
        NetworkOutputs(array("raw_pose", steps, len(layout.pose_columns)), *choices) if "raw_pose" in arrays else None,
        tuple(
            replace(each, point=tuple(each.point), normal=tuple(each.normal), direction=tuple(each.direction))
            for each in contacts
        ),
        array("conditions", steps, count, len(CONDITIONS)) if "conditions" in arrays else None,
        array("styles", steps, count, STYLE_ROW) if "styles" in arrays else None,
        props=props,
        launches=tuple(replace(each, start=tuple(each.start), velocity=tuple(each.velocity)) for each in launches),
        fetched=array("fetched", carries, TRACK_COLUMNS) if "fetched" in arrays else None,
        searches=array("searches", steps, count, SEARCH_SIZE) if "searches" in arrays else None,
        aloft=array("aloft", steps, count, ALOFT_SIZE) if "aloft" in arrays else None,
        grabs=tuple(grab_from(each, count) for each in meta.get("grabs", ())),
    )
