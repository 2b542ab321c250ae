"""What selecting, dragging, duplicating and deleting strips does to a scene's keys. Nothing here needs a window."""

import contextlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from ...backend.errors import ChoreographyError, MarionetteError
from ...backend.world.choreography.choreography import MAX_FIGHTERS
from ...backend.world.report.spans import action_spans
from ...backend.world.take.take import Take
from ..fight import fighters, takes
from ..fight.fight_objects import in_scene, objects_of
from .channels import FLY, Channels
from .key_sets import HIT, KeyId, KeySet, read_keys, write_keys
from .keying import chosen_hit, marker_of, opponent_on
from .reading import path_of, timing_of
from .strips import CHOICE, Lane, Strip

StripId = tuple[int, str, int]
FIRST, END = "first", "end"  # a strip's edges
TOP, IMPACT = "top", "impact"  # the borders inside a hit's strip, which are dragged as edges are

selected: set[StripId] = set()
_spans = lru_cache(maxsize=2 * MAX_FIGHTERS)(action_spans)


def lanes_of(scene: Any) -> list[Lane]:
    cast, take, lanes = fighters.cast_of(scene), None, []
    with contextlib.suppress(MarionetteError):  # no take, or a damaged one, which Simulate reports
        take = takes.load(scene)
    timing = timing_of(scene)
    for fighter, body in enumerate(cast):
        handle = objects_of(scene, body.name).handle
        keys = read_keys(handle, cast, fighter) if in_scene(scene, handle) else KeySet()
        lane = Lane(fighter, body, keys, timing, weight=round(fighters.find(scene, body.name).weight, 4))
        if keys.roots and Channels(handle).keys(FLY):
            with contextlib.suppress(MarionetteError):  # a curve that cannot be followed, which Simulate reports
                lane = replace(lane, path=path_of(scene, handle))
        if take and body.name in take.names:
            place = take.names.index(body.name)
            lane = replace(lane, played=_spans(take, place), releases=_releases(take, place))
        lanes.append(lane)
    return lanes


def _releases(take: Take, place: int) -> dict[int, float]:
    """By the frame of each of a fighter's keyed throws and shots, the frame on which that leaves its hand."""
    launches = (each for each in take.launches if each.by == place)
    return {each.frame: float(take.choreography.frame_at(each.step)) for each in launches if each.frame is not None}


def store(scene: Any, lanes: Iterable[Lane]) -> None:
    for lane in lanes:
        write_keys(marker_of(scene, lane.body.name), fighters.cast_of(scene), lane.fighter, lane.keys)


def select(strips: Iterable[StripId], extend: bool = False) -> None:
    chosen = {*strips, *(selected if extend else ())}
    selected.clear()
    selected.update(chosen)


def selected_strips(lanes: Iterable[Lane]) -> list[Strip]:
    return [strip for lane in lanes for strip in lane.strips() if strip.id in selected]


def show_note(scene: Any, lane: Lane, strip: Strip) -> None:
    """Make the panel show the note that a strip stands for."""
    settings = marker_of(scene, lane.body.name).marionette
    place = list(lane.keys.notes).index(KeyId(strip.kind, strip.frame))
    if settings.note_index != place:
        settings.note_index = place


def move_keys(scene: Any, body: str, first: int, last: int, by: int) -> None:
    lane = lanes_of(scene)[fighters.place_of(scene, body)]
    if not (keys := lane.keys.between(first, last)):
        raise ChoreographyError(f"the {body} has no key on frames {first} to {last}")
    if by % 1:
        raise ChoreographyError(f"keys move by whole frames, not by {by}")
    store(scene, [lane.with_keys(lane.keys.moved(keys, by))])


def delete_selected(scene: Any) -> None:
    lanes = lanes_of(scene)
    if not (strips := [strip for strip in selected_strips(lanes) if strip.kind != CHOICE]):
        raise MarionetteError("no keyed strip is selected; to be rid of a choice of the model's, replace it")
    for lane in lanes:
        gone = {key for strip in strips if strip.fighter == lane.fighter for key in strip.keys}
        store(scene, [lane.with_keys(lane.keys.without(gone))])
    select(())


def put_move(scene: Any, body: str, frame: int, name: str, lands: bool, replacing: Collection[StripId] = ()) -> None:
    """Key an action from `frame` or, if it `lands`, a hit on it. A strip that it replaces gives it its place."""
    lane = lanes_of(scene)[fighters.place_of(scene, body)]
    old = next((strip for strip in lane.strips() if strip.id in replacing), None)
    edited = lane.with_move(frame, name, lands, old, opponent_on(scene, body, frame) if lands else None)
    store(scene, [edited])
    added = {each.id for each in edited.strips() if each.kind != CHOICE} - {each.id for each in lane.strips()}
    select(added or replacing)


def aim(scene: Any, body: str, part: str, on: str = "") -> int:
    """The selected hit or else the one on this frame, which is keyed if there is none. Returns its frame."""
    lane, now = lanes_of(scene)[fighters.place_of(scene, body)], scene.frame_current
    chosen = [strip.frame for strip in selected_strips([lane]) if strip.kind == HIT]
    swinging = [strip.frame for strip in lane.strips() if strip.kind == HIT and strip.first <= now < strip.end]
    frame = min(chosen or swinging or [now], key=lambda at: abs(at - now))
    hit = lane.keys.hits.get(frame) or chosen_hit(scene, body, frame)
    store(
        scene,
        [
            lane.with_keys(
                lane.keys.with_key(replace(hit, part=part, on=on or hit.on or opponent_on(scene, body, frame)))
            )
        ],
    )
    select([(lane.fighter, HIT, frame)])
    return frame


@dataclass
class Drag:
    """The selected strips, or one edge of the grabbed one, on their way. The scene changes only on `drop`."""

    before: list[Lane]
    grabbed: Strip
    edge: str | None = None
    copy: bool = False
    snaps: Collection[float] = ()  # frames that attract, beside the other strips' edges and impacts
    by: int = 0
    lanes: list[Lane] = field(init=False)  # as they would be now
    ids: set[StripId] = field(init=False)  # of the dragged strips among those

    def __post_init__(self) -> None:
        self._strips = [self.grabbed] if self.edge else selected_strips(self.before)
        self.lanes, self.ids = self.before, {strip.id for strip in self._strips}
        others = [each for lane in self.before for each in lane.strips() if self.copy or each.id not in self.ids]
        keyed = (frame for each in others if each.kind != CHOICE for frame in (each.first, each.end))
        self._snaps = {*self.snaps, *keyed, *(each.impact for each in others if each.impact is not None)}

    def to(self, by: float, snap_within: float = 0.0) -> None:
        """`by` frames from where it began. Where a key would land on another, it stays where it last was."""
        strip = self.grabbed
        points = [getattr(strip, self.edge)] if self.edge else {strip.first, strip.impact or strip.first}
        near = min((snap - point for snap in self._snaps for point in points), key=lambda d: abs(d - by), default=by)
        frames = round(near if abs(near - by) < snap_within else by)
        with contextlib.suppress(ChoreographyError):
            self.lanes, self.ids = self._edited(frames) if frames else (self.before, {s.id for s in self._strips})
            self.by = frames

    def drop(self, scene: Any) -> bool:
        """Whether any key has changed."""
        changed = [new for old, new in zip(self.before, self.lanes, strict=True) if new.keys != old.keys]
        store(scene, changed)
        select(self.ids)
        return bool(changed)

    def _edited(self, by: int) -> tuple[list[Lane], set[StripId]]:
        lanes, ids = list(self.before), set()
        for number, lane in enumerate(lanes):
            own = []
            for strip in sorted((each for each in self._strips if each.fighter == number), key=lambda s: -s.frame):
                lane, keyed = lane.adopting(strip)
                own.append(keyed)
            if own and self.edge:
                lanes[number], frame = self._trimmed(lane, own[0], by)
                ids.add((number, own[0].kind, frame))
            elif own:
                lanes[number] = lane.with_keys(lane.keys.moved({key for s in own for key in s.keys}, by, self.copy))
                ids |= {(number, strip.kind, strip.frame + by) for strip in own}
        return lanes, ids

    def _trimmed(self, lane: Lane, strip: Strip, by: int) -> tuple[Lane, int]:
        if strip.row is not None:
            return lane.with_note_edge(strip, by * (self.edge == FIRST), by * (self.edge == END))
        if strip.kind == HIT and self.edge:
            return lane.with_border(strip, self.edge, getattr(strip, self.edge) + by)
        if self.edge == END:
            return lane.with_end(strip, round(self.grabbed.end + by)), strip.frame
        trimmed = lane.with_first(strip, strip.frame + by)
        moved = (frame for frame, key in trimmed.keys.actions.items() if key != lane.keys.actions.get(frame))
        return trimmed, next(moved, strip.frame)
