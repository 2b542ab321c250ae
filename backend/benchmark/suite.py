"""Runs the trials of motion and gathers the figures. Each part stands alone, and states the size of its samples."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from ..errors import MarionetteError
from ..networks.dynamics import Dynamics
from ..progress import Progress
from ..training.bodies.fitting import own_library
from ..training.bodies.likeness import likeness_of
from ..training.capture.footage import footage_of
from ..training.capture.teaching import with_capture
from ..training.clips.library import Library, build_library, with_ranges
from ..training.clips.replay import replay_body, replay_library
from ..training.clips.suggesting import is_source_of
from ..training.pair.evaluate import evaluate, on_flat_ground
from ..training.recipes import BODY_RECIPES
from ..training.rigs.recipe import Recipe
from ..training.rigs.rig_motion import RigMotion
from ..world.choreography.choreography import NO_RULES, Fighter, Rules
from ..world.state import BODIES
from ..world.terrain.tavern import tavern
from ..world.terrain.terrain import Terrain
from . import blows, bodies, drills, falls, fights, grounds, hits, intent, joins, notes
from .artists import artists_measures, artists_skate
from .clip_table import ClipTable
from .fights import Survey
from .flight.fights import fights_in_the_air
from .flight.paths import flights
from .grabs.trials import grabs, rides
from .page.tables import Figures
from .sets.chases import chases
from .sets.fights import deck_fights, set_fights
from .sets.mapping import mapping
from .sets.throws import throws_and_shots

_SET_SECONDS = 20  # of a fight in a set, at most


@dataclass(frozen=True)
class Effort:
    fights: int  # of each kind, for each body
    seconds: int  # each
    long_seconds: int
    pair_stride: int
    held_out_fights: int
    obstacles: int  # of each kind, per body
    painted_frames: int
    hits: int
    joins: int
    terrain_side: int  # samples of the height map; the level has a quarter as many vertices each way
    baseline_fights: int = 1  # of each kind, for each body
    group_fights: int = 1  # of each group
    blows: int = 4
    falls: int = 4
    changes: int = 10  # of action, for each body
    notes: int = 1  # poses; there are fewer of the other kinds
    duels: int = 1  # with each weapon
    outcomes: int = 2
    chases: int = 1  # in each set
    set_fights: int = 1  # the same
    level_side: int = 20  # vertices of the ground that is mapped for routes
    flights: int = 1  # of each flyer; there are half as many fights in the air
    grabs: int = 1
    rides: int = 1


FULL = Effort(
    12,
    60,
    600,
    1,
    11,
    3,
    30,
    100,
    15,
    4097,
    baseline_fights=3,
    group_fights=3,
    blows=200,
    falls=100,
    changes=200,
    notes=100,
    duels=24,
    outcomes=60,
    chases=200,
    set_fights=16,
    level_side=708,
    flights=18,
    grabs=100,
    rides=26,
)
QUICK = Effort(1, 10, 20, 37, 1, 1, 3, 2, 1, 257)


@dataclass(frozen=True)
class Suite:
    """Each public method is a part. Without a body's source in `rigs`, its clips are recovered from the pack."""

    dynamics: Dynamics
    rigs: Sequence[RigMotion]
    effort: Effort
    progress: Progress
    level: tuple[str, Terrain] | None = None  # with its file's name
    sets: tuple[tuple[str, Terrain], ...] = ()  # the same
    flyers: tuple[Fighter, ...] = ()  # on users' rigs

    def __post_init__(self) -> None:
        if len(self._sources) < len(self.rigs):
            raise MarionetteError(
                f"a file is given twice, or is not the source of any of these: {', '.join(BODY_RECIPES)}"
            )

    def fights(self) -> Figures:
        survey = self._survey(self.dynamics, self.effort.fights, Rules())
        figures = {"rules_on": self._figures(survey, self.effort.fights), "free_fights": survey.free}
        steps = dict(zip(fights.bodies_of(self.dynamics), survey.steps, strict=True))
        clips = {
            name: artists_measures(recipe, rig, self._libraries[name].body, steps[name])
            | artists_skate(recipe, rig, steps[name])
            for name, (recipe, rig) in self._sources.items()
        }
        return figures | ({"artists_clips": clips} if clips else {})

    def on_level(self) -> Figures:
        if not self.level:
            return {}
        name, terrain = self.level
        survey = self._survey(self.dynamics, self.effort.fights, Rules(), _centred(terrain))
        return {"level": {"file": name, **self._figures(survey, self.effort.fights)}}

    def baselines(self) -> Figures:
        count = self.effort.baseline_fights
        table = self._survey(self._table, count, Rules())
        rules_off = self._survey(self.dynamics, count, NO_RULES)
        return {
            "clip_table": self._figures(table, count) | {"from_sources": list(self._sources)},
            "rules_off": self._figures(rules_off, count),
        }

    def bodies(self) -> Figures:
        dynamics, effort, each_body, groups = self.dynamics, self.effort, {}, {}
        for place, (name, own) in enumerate(dynamics.bodies.items()):
            self.progress("Each body alone", place / len(dynamics.bodies))
            each_body[name] = {
                "pairs": bodies.floating_pairs(dynamics, own.body, effort.pair_stride),
                "changes": bodies.keyed_changes(dynamics, own.body, effort.changes),
                "networks": bodies.slopes_and_turns(dynamics, own.body),
                "clip_table": bodies.slopes_and_turns(self._table, own.body),
            }
        for place, (name, members) in enumerate(bodies.GROUPS.items()):
            self.progress("Groups", place / len(bodies.GROUPS))
            if all(body in dynamics.bodies for body, _ in members):
                sample = {"fights": effort.group_fights, "seconds": effort.seconds}
                groups[name] = sample | bodies.group(dynamics, name, effort.group_fights, effort.seconds)
        return {name: part for name, part in (("each_body", each_body), ("groups", groups)) if part}

    def blows(self) -> Figures:
        dynamics, struck = self.dynamics, {}
        if "hunter" not in dynamics.bodies:  # it deals the blows, and the pair's networks play only against the monster
            return {}
        keyed = blows.keyed_blows(dynamics, self.effort.blows, self.progress)
        for place, name in enumerate(dynamics.bodies):
            self.progress("Reactions", place / len(dynamics.bodies))
            struck[name] = blows.directions(dynamics, name) | blows.knock_back(dynamics, name)
        return {"keyed_blows": keyed, "struck": struck}

    def flight(self) -> Figures:
        dynamics, count = self.dynamics, self.effort.flights
        shipped = [Fighter(name=name, body=name) for name, own in dynamics.bodies.items() if own.body.actions.flying]
        flyers = [*shipped, *self.flyers]
        figures: Figures = {"paths": {}}
        for place, flyer in enumerate(flyers):
            self.progress("Flights", place / len(flyers))
            figures["paths"][flyer.name] = flights(dynamics, flyer, count)
        if {"dragon", "hunter"} <= dynamics.bodies.keys():
            figures["fights"] = fights_in_the_air(dynamics, Fighter(name="dragon", body="dragon"), math.ceil(count / 2))
        return {"flight": figures} if flyers else {}

    def grabs(self) -> Figures:
        dynamics, effort, progress = self.dynamics, self.effort, self.progress
        if "hunter" not in dynamics.bodies:  # it is the rider
            return {}
        return {"grabs": grabs(dynamics, effort.grabs, progress), "rides": rides(dynamics, effort.rides, progress)}

    def falls(self) -> Figures:
        has_hunter = "hunter" in self.dynamics.bodies
        return {"falls": falls.falls(self.dynamics, self.effort.falls, self.progress)} if has_hunter else {}

    def intent(self) -> Figures:
        dynamics, effort = self.dynamics, self.effort
        if "hunter" not in dynamics.bodies:
            return {}
        ways = {way: intent.duels(dynamics, way, effort.duels, effort.seconds, self.progress) for way in intent.OUTFITS}
        self.progress("Limps and plays", 0.0)
        figures = {
            "duels": effort.duels,
            "seconds": effort.seconds,
            "ways": ways,
            "outcomes": intent.outcomes(dynamics, effort.outcomes, self.progress),
            "limps": {name: intent.limps(dynamics, own.body) for name, own in dynamics.bodies.items()},
            "sameness": {way: intent.samenesses(dynamics, way) for way in intent.OUTFITS},
        }
        return {"intent": figures}

    def likeness(self, files: Mapping[str, RigMotion]) -> Figures:
        """Of the hunter to those of the captured takes that training keeps back."""
        if "hunter" not in self._sources or "hunter" not in self.dynamics.bodies:
            raise MarionetteError("the part `likeness` needs the hunter's own networks and its source; give --hunter")
        networks = self.dynamics.bodies["hunter"]
        learned, kept_back = footage_of(networks.body.skeleton, files).parted()
        found = likeness_of(networks, with_capture(own_library(*self._sources["hunter"]), learned), kept_back)
        if found is None:
            raise MarionetteError("no take of those is kept back; give the folder that the hunter was trained on")
        return {"likeness": asdict(found)}

    def notes(self) -> Figures:
        has_rival = all(name in self.dynamics.bodies for name in BODIES)
        return {"notes": notes.notes(self.dynamics, self.effort.notes, self.progress)} if has_rival else {}

    def drills(self) -> Figures:
        dynamics, effort = self.dynamics, self.effort
        figures: Figures = {
            "long_fight": {"seconds": effort.long_seconds}
            | fights.long_fight(dynamics, effort.long_seconds, self.progress),
            "joins": joins.joins(dynamics, effort.joins, self.progress),
        }
        for body, name in enumerate(BODIES):
            self.progress("Drills", body / len(BODIES))
            figures[name] = _drills(dynamics, self._libraries[name], body, effort)
        return figures

    def pair(self) -> Figures:
        """Hits between the monster and the hunter, and how well the pair's networks have learned."""
        dynamics, count = self.dynamics, self.effort.held_out_fights
        figures: Figures = {"hits": hits.landings(dynamics, self.effort.hits, self.progress)}
        if all(name in self._sources for name in BODIES):
            libraries = with_ranges(tuple(build_library(*self._sources[name]) for name in BODIES))
            flat = {"forced_actions_on_flat_ground": asdict(on_flat_ground(dynamics, libraries, count))}
            figures["accuracy"] = asdict(evaluate(dynamics, libraries, count, self.progress)) | flat
        return figures

    def in_sets(self) -> Figures:
        dynamics, effort, progress = self.dynamics, self.effort, self.progress
        if "hunter" not in dynamics.bodies:
            return {}
        seconds = min(effort.seconds, _SET_SECONDS)
        grounds = {"Tavern": tavern(), **dict(self.sets)}
        fought = {
            name: set_fights(dynamics, each, effort.set_fights, seconds, progress) for name, each in grounds.items()
        }
        fought["Deck"] = deck_fights(dynamics, math.ceil(effort.set_fights / 2), seconds, progress)
        figures = {
            "seconds": seconds,
            "chases": {name: chases(dynamics, each, effort.chases, progress) for name, each in grounds.items()},
            "fights": fought,
            "throws": throws_and_shots(dynamics, effort.hits, progress),
            "mapping": mapping(dynamics, effort.level_side),
        }
        return {"sets": figures}

    def loading(self) -> Figures:
        side = self.effort.terrain_side
        return {"terrain": {kind: {"side": side, **own} for kind, own in grounds.loading(side, self.progress).items()}}

    def _survey(self, dynamics: Dynamics, count: int, rules: Rules, level: Terrain | None = None) -> Survey:
        return fights.survey(dynamics, count, self.effort.seconds, rules, self.progress, level)

    def _figures(self, survey: Survey, count: int) -> Figures:
        sample = {"fights": count, "seconds": self.effort.seconds, "times_real_time": survey.times_real_time}
        return sample | survey.measures

    @cached_property
    def _sources(self) -> dict[str, tuple[Recipe, RigMotion]]:
        recipes = {name: BODY_RECIPES[name] for name in fights.bodies_of(self.dynamics) if name in BODY_RECIPES}
        return {name: (own, rig) for name, own in recipes.items() for rig in self.rigs if is_source_of(own, rig)}

    @cached_property
    def _libraries(self) -> dict[str, Library]:
        def library(name: str) -> Library:
            source = self._sources.get(name)
            if name in self.dynamics.bodies:
                return replay_body(self.dynamics, name, own_library(*source) if source else None)
            if source:
                return build_library(*source)
            return replay_library(self.dynamics, BODIES.index(name), "")

        self.progress("Clip libraries", 0.0)
        return {name: library(name) for name in fights.bodies_of(self.dynamics)}

    @cached_property
    def _table(self) -> ClipTable:
        return ClipTable(self.dynamics, list(self._libraries.values()))


PARTS: dict[str, Callable[[Suite], Figures]] = {
    "fights": Suite.fights,
    "level": Suite.on_level,
    "baselines": Suite.baselines,
    "bodies": Suite.bodies,
    "blows": Suite.blows,
    "falls": Suite.falls,
    "intent": Suite.intent,
    "notes": Suite.notes,
    "drills": Suite.drills,
    "sets": Suite.in_sets,
    "grabs": Suite.grabs,
    "flight": Suite.flight,
    "pair": Suite.pair,
    "loading": Suite.loading,
}


def _centred(level: Terrain) -> Terrain:
    """The fights begin round the origin, and a scripted one up to 20 m from it."""
    middle = (level.vertices.min(0) + level.vertices.max(0)) / 2
    middle[1] = np.nan_to_num(level.lowest_floor(middle))
    return Terrain(level.vertices - middle, level.triangles)


def _drills(dynamics: Dynamics, library: Library, body: int, effort: Effort) -> Figures:
    def share_round(rise: float) -> float:
        return float(np.mean([drills.goes_round(dynamics, body, rise, seed) for seed in range(effort.obstacles)]))

    return {
        "interruptions": drills.interruptions(dynamics, library, body, effort.pair_stride),
        "gap_at_range": drills.strikes(dynamics, body),
        "paths": {f"{v} m/s at {angle} deg": drills.walk(dynamics, body, v, angle) for v, angle in drills.PATHS[body]},
        "goes_round": {"wall": share_round(3.0), "pit": share_round(-3.0)},
    }
