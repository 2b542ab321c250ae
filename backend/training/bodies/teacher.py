"""The teacher stands in for a body's networks in the product's own loop, and notes what they would have been told.

It chooses by written tactics, and poses by cross-fading the clips. So contacts, shoves and walls are all real ones.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...networks.bodies.performers import own_pose, own_scores
from ...networks.bodies.senses import action_inputs, own_motion, posing_inputs, seen_by, shown_by, sway_of
from ...networks.interface import Networks
from ...world.body.actions.playing import Playing
from ...world.body.bodies import Bodies
from ...world.body.performers.performer import outfitted, playback_of
from ...world.choreography.choreography import Choreography
from ...world.fighters.awareness import Awareness
from ...world.fighters.gaze import Gaze
from ...world.fighters.recoil import Recoil
from ...world.fighters.setting import Setting
from ...world.fighters.state import Fighters, RawPose, pace_of
from ...world.geometry.arrays import Array
from ...world.planner.commands import Command
from ...world.steps.solving import is_running
from ..clips.cross_fading import cross_faded
from ..clips.library import Library
from .tactics import GroupTactics

_NEVER = 1e-30  # a chance that stands in for 0, whose logarithm is a score


@dataclass
class Bout:
    """One fighter's steps, with a list over those for each field."""

    # For ActionGPT:
    before: list[Playing] = field(default_factory=list)
    seen: list[Array] = field(default_factory=list)
    odds: list[Array] = field(default_factory=list)  # of each action; all 0 where there was no choice
    last_motions: list[Array] = field(default_factory=list)
    moves: list[Array] = field(default_factory=list)  # (x, z, turn), before anything got in the way
    is_free: list[bool] = field(default_factory=list)  # whether the root was left to itself
    # For PoseGPT:
    playing: list[Playing] = field(default_factory=list)
    inputs: list[Array] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)
    # And for making the poses that it is to learn:
    roots: list[Array] = field(default_factory=list)
    yaws: list[float] = field(default_factory=list)
    motions: list[Array] = field(default_factory=list)
    recoils: list[Recoil | None] = field(default_factory=list)
    sways: list[tuple[float, ...]] = field(default_factory=list)
    aims: list[list[float]] = field(default_factory=list)  # the lowest and highest that an attack should land
    gazes: list[Gaze] = field(default_factory=list)
    running: list[bool] = field(default_factory=list)

    def last_steps(self, count: int) -> "Bout":
        return Bout(**{name: values[-count:] for name, values in vars(self).items()})


class Teacher(Networks):
    """Plays one fight among copies of a library's body, of any sizes. `bouts` then has each one's record."""

    plays_own_falls = True  # PoseGPT must learn the clips' falls, since a rag doll's muscles follow them

    def __init__(self, library: Library, tactics: Mapping[str, GroupTactics]) -> None:
        """There are `tactics` for each way of fighting that the body knows."""
        self._library = library
        self._tactics_by_way = tactics
        self._tactics: list[GroupTactics] = []
        self._seen: list[Awareness] = []
        self._commands: Sequence[Command] = ()
        self.bouts: list[Bout] = []

    def cast_of(self, choreography: Choreography) -> Bodies:
        return tuple(outfitted(self._library.body, each.name, each.scale, each.outfit) for each in choreography.roster)

    def networks_for(self, cast: Bodies) -> Networks:
        self.bouts = [Bout() for _ in cast]
        known = [playback.known if (playback := playback_of(body)) else body.actions for body in cast]
        self._tactics = [self._tactics_by_way[actions.ways[0]] for actions in known]
        return self

    def decide(self, setting: Setting, fighters: Fighters, commands: Sequence[Command]) -> list[Array]:
        """Scores that, at a temperature of 1, give each action the chance that the tactics do."""
        self._seen = [seen_by(setting, fighters, index) for index in setting.indices]
        self._commands = commands
        for index, (bout, seen) in enumerate(zip(self.bouts, self._seen, strict=True)):
            before = self._at_own_size(fighters.actions.playing[index])
            odds = np.zeros(len(self._library.body.actions))
            if before.may_choose:
                odds = self._tactics[index].odds(before, fighters.attention.effort[index], seen)
            bout.before.append(before)
            bout.seen.append(action_inputs(setting, fighters, index, seen))
            bout.odds.append(odds)
        scores = [np.log(np.maximum(bout.odds[-1], _NEVER)) for bout in self.bouts]
        return [own_scores(setting, fighters, index, each) for index, each in enumerate(scores)]

    def move(self, setting: Setting, fighters: Fighters) -> list[Array]:
        moves = []
        for index, (bout, seen) in enumerate(zip(self.bouts, self._seen, strict=True)):
            last_motion = own_motion(setting, fighters, index).copy()
            move = self._tactics[index].step(self._at_own_size(shown_by(setting, fighters, index)), last_motion, seen)
            bout.last_motions.append(last_motion)
            bout.moves.append(move)
            slower = np.sqrt(setting.bodies[index].scale)
            moves.append(move * (slower, slower, 1 / slower))
        return moves

    def pose(self, setting: Setting, fighters: Fighters) -> list[RawPose]:
        for index in setting.indices:
            self._note_step(setting, fighters, index)
        poses = []
        for body, bout in zip(setting.bodies, self.bouts, strict=True):
            now = bout.playing[-1]
            poses.append(own_pose(body, now, cross_faded(self._library, now, body.scale)))
        return poses

    def copy(self) -> "Teacher":
        raise NotImplementedError("a fight that is being recorded is played only once")

    @property
    def cache_bytes(self) -> int:
        return 0

    def _note_step(self, setting: Setting, fighters: Fighters, index: int) -> None:
        """Add to a fighter's bout how it stands once its root has moved."""
        bout, roots = self.bouts[index], fighters.roots
        now = shown_by(setting, fighters, index)
        bout.is_free.append(self._commands[index].goal is None and not roots.reeling[index])
        bout.playing.append(now)
        bout.targets.append(int(fighters.attention.target[index]))
        bout.inputs.append(posing_inputs(setting, fighters, index))
        bout.roots.append(roots.place[index].copy())
        bout.yaws.append(float(roots.yaw[index]))
        bout.motions.append(roots.motion[index].copy())
        bout.recoils.append(fighters.impacts.recoil[index])
        bout.sways.append(sway_of(setting, fighters, index))
        bout.aims.append(fighters.attention.aim[index].tolist())
        bout.gazes.append(fighters.attention.gaze[index])
        bout.running.append(is_running(setting.skeletons[index], now, pace_of(setting, roots, index)))

    def _at_own_size(self, now: Playing) -> Playing:
        """The same place in the same action, as the library's own body has that."""
        return replace(now, action=self._library.body.actions.find(now.action.id))
