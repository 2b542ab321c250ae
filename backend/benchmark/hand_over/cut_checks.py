"""Judges an edit by its pictures' geometry. It shares no code and no constant with the planner of the cuts.

The planner thinks in balls and looks faces up in a grid. This casts each ray against every triangle of the terrain and
of the skinned meshes, and finds what is in frame with the renderer's own projection.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...world.body.body_mesh import build_mesh, skin
from ...world.choreography.choreography import Hit
from ...world.cutting.edit import CameraShot
from ...world.geometry.arrays import Array
from ...world.shots.camera import NEAR, Camera
from ...world.take.take import Take

LEAST_TURN = 30.0  # degrees
LEAST_SECONDS = 0.5
AT_THE_IMPACT = 0.25  # metres. The surface that is seen on the impact's pixel must be this near to it
_HIPS = 1  # the joint's number
_BODY_REACH = 1.0  # metres from a fighter's joints, beyond which a lens is not tried against its mesh
_UPWARDS = np.array([0.013, 1.0, 0.007])  # not quite upright, so that it meets no edge of a level's faces
_SKY = 1000.0  # metres


@dataclass(frozen=True)
class Fault:
    kind: str
    frame: int


@dataclass(frozen=True)
class Findings:
    faults: list[Fault]
    impacts: int
    turns: list[float]  # degrees, the least of each cut that stays on a subject

    @property
    def counts(self) -> Counter[str]:
        return Counter(fault.kind for fault in self.faults)


KINDS_OF_FAULT = ("out_of_view", "blocked", "buried", "crosses_line", "jump", "too_short", "in_terrain", "in_body")


def check_edit(take: Take, shots: Sequence[CameraShot], aspect: float) -> Findings:
    scene = _Scene(take)
    cameras = {
        frame: camera for shot in shots for frame, camera in enumerate(shot.cameras(aspect), start=shot.frames[0])
    }
    hits = [hit for hit in take.choreography.hits if hit.frame in cameras]
    faults = [fault for hit in hits for fault in scene.impact_faults(hit, cameras[hit.frame])]
    for frame, camera in cameras.items():
        faults += scene.place_faults(frame, camera.eye)
    for shot in shots:
        if shot.frames[1] - shot.frames[0] + 1 < LEAST_SECONDS * take.choreography.fps:
            faults.append(Fault("too_short", shot.frames[0]))
    turns = []
    for old, new in pairwise(shots):
        frame = new.frames[0]
        if old.frames[1] != frame - 1:
            continue
        views = cameras[frame - 1], cameras[frame]
        if scene.crosses_line(frame, *views):
            faults.append(Fault("crosses_line", frame))
        if shared := set(old.subjects) & set(new.subjects):
            turns.append(min(scene.turn_on(name, frame, *views) for name in shared))
            faults += [Fault("jump", frame)] if turns[-1] < LEAST_TURN else []
    return Findings(faults, len(hits), turns)


class _Scene:
    def __init__(self, take: Take) -> None:
        self._take = take
        self._ground = take.terrain.vertices.astype(float)[take.terrain.triangles]
        self._low, self._high = self._ground.min(1), self._ground.max(1)
        self._meshes = [build_mesh(body.skeleton) for body in take.cast]

    def impact_faults(self, hit: Hit, camera: Camera) -> Iterator[Fault]:
        point = self._impact_of(hit)
        if not _is_in_picture(camera, point):
            yield Fault("out_of_view", hit.frame)
            return
        bodies = np.concatenate([self._skin(place, hit.frame) for place in range(len(self._take.cast))])
        short_by = (1 - _crossings(bodies, camera.eye, point)[0]) * np.linalg.norm(point - camera.eye)
        if (short_by > AT_THE_IMPACT).any() or len(self._through_terrain(camera.eye, point)[0]):
            yield Fault("blocked", hit.frame)
            target = self._skin(self._sides_of(hit)[1], hit.frame)
            if _winding(target, point) > 0.5:  # this gives a cause for the last, and is no further fault
                yield Fault("buried", hit.frame)

    def place_faults(self, frame: int, eye: Array) -> Iterator[Fault]:
        row = self._take.row_of(frame)
        if self._is_in_terrain(eye, row):
            yield Fault("in_terrain", frame)
        for place, body in enumerate(self._take.bodies):
            reach = _BODY_REACH * self._take.cast[place].scale
            if np.linalg.norm(body.scene_points[row] - eye, axis=1).min() < reach:
                faces = self._skin(place, frame)
                if _winding(faces, eye) > 0.5 or np.linalg.norm(faces - eye, axis=2).min() < NEAR:
                    yield Fault("in_body", frame)

    def crosses_line(self, frame: int, old: Camera, new: Camera) -> bool:
        """Say whether the two fighters of the keyed hit before a cut, or of that after it, change sides in it."""
        take = self._take
        earlier = [hit for hit in take.choreography.hits if take.frames[0] <= hit.frame < frame]
        later = [hit for hit in take.choreography.hits if frame <= hit.frame <= take.frames[-1]]
        pairs = [self._sides_of(hit) for hit in (*earlier[-1:], *later[:1])]
        if len(take.cast) == 2:
            pairs = [(0, 1)]
        for pair in pairs:
            hands = []
            for at, camera in ((frame - 1, old), (frame, new)):
                seen = np.array([self._hips(place, at) - camera.eye for place in pair])
                hands.append(np.linalg.det(seen[:, ::2]))
            if hands[0] * hands[1] < 0:
                return True
        return False

    def turn_on(self, name: str, frame: int, old: Camera, new: Camera) -> float:
        """Return the degrees between the directions from which a fighter is seen before a cut and after it."""
        place = self._take.names.index(name)
        before = old.eye - self._hips(place, frame - 1)
        after = new.eye - self._hips(place, frame)
        return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(before, after)), before @ after)))

    def _sides_of(self, hit: Hit) -> tuple[int, int]:
        by = self._take.names.index(hit.by)
        return by, self._take.names.index(hit.on) if hit.on else 1 - by

    def _hips(self, place: int, frame: int) -> Array:
        return self._take.bodies[place].scene_points[self._take.row_of(frame), _HIPS]

    def _impact_of(self, hit: Hit) -> Array:
        """Return the point of a hit's contact or, for a miss, the striking joint."""
        take, sides = self._take, self._sides_of(hit)
        for contact in take.contacts:
            if (contact.by, contact.on) == sides and abs(take.choreography.frame_at(contact.step) - hit.frame) < 0.5:
                return np.array(contact.point)
        attacker = take.cast[sides[0]]
        impact = attacker.actions.find(hit.action).impact
        assert impact is not None
        return take.bodies[sides[0]].scene_points[take.row_of(hit.frame), attacker.skeleton.names.index(impact.part)]

    def _skin(self, place: int, frame: int) -> Array:
        """Return a fighter's triangles (N, 3, 3), less its weapon's."""
        skeleton, mesh = self._take.cast[place].skeleton, self._meshes[place]
        vertices, _ = skin(skeleton, mesh, self._take.bodies[place].scene_pose[self._take.row_of(frame)])
        return vertices[mesh.triangles[np.isin(mesh.joints[mesh.triangles[:, 0]], skeleton.flesh)]]

    def _through_terrain(self, start: Array, end: Array) -> tuple[Array, Array]:
        is_near = ((self._low <= np.maximum(start, end)) & (self._high >= np.minimum(start, end))).all(1)
        return _crossings(self._ground[is_near], start, end)

    def _is_in_terrain(self, eye: Array, row: int) -> bool:
        """Say whether a lens touches the terrain, or is under the ground or inside a solid.

        From there, the first face overhead is seen from behind. So is a floor that has no underside from the room
        below it, which is told apart by a clear line to some joint of a fighter.
        """
        if self._take.terrain.is_flat:
            return bool(eye[1] < NEAR)
        if any(len(self._through_terrain(eye - step, eye + step)[0]) for step in NEAR * np.eye(3)):
            return True
        shares, from_behind = self._through_terrain(eye, eye + _SKY * _UPWARDS)
        if not len(shares) or not from_behind[shares.argmin()]:
            return False
        hips = [body.scene_points[row, _HIPS] for body in self._take.bodies]
        return all(len(self._through_terrain(eye, each)[0]) for each in hips)


def _is_in_picture(camera: Camera, point: Array) -> bool:
    *inside, depth = camera.projection @ np.append((point - camera.eye) @ camera.axes, 1.0)
    return bool((np.abs(inside) < depth).all())


def _crossings(faces: Array, start: Array, end: Array) -> tuple[Array, Array]:
    """Return the shares of the way at which a segment passes through faces, and whether it meets each from behind."""
    corners, way = faces - start, end - start
    volumes = np.cross(corners, np.roll(corners, -1, axis=1)) @ way  # of the segment with each edge
    corners = corners[(volumes > 0).all(1) | (volumes < 0).all(1)]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    shares = (normals * corners[:, 0]).sum(1) / (normals @ way)
    is_between = (shares > 0) & (shares < 1)
    return shares[is_between], (normals @ way > 0)[is_between]


def _winding(faces: Array, point: Array) -> float:
    """Return how many times a closed surface wraps round a point, by Van Oosterom and Strackee's solid angles."""
    rays = faces - point
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    cosines = (rays * np.roll(rays, -1, axis=1)).sum((1, 2))
    return abs(float(np.arctan2(np.linalg.det(rays), 1 + cosines).sum())) / (2 * np.pi)
