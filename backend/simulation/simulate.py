"""From a choreography to a take."""

from collections.abc import Callable
from dataclasses import replace

from ..networks.dynamics import Dynamics
from ..progress import Progress, silent
from ..world.choreography.choreography import Choreography, Lock
from ..world.planner.carries import Fetches
from ..world.planner.locks import KEPT, Sources
from ..world.planner.loops import OPENING
from ..world.solver.compiling import compiling_reported
from ..world.take.take import Take
from ..world.terrain.terrain import Terrain
from .assembling import take_of
from .battles import battle_of, key_of_battle
from .fetching import with_props_found
from .finishing_beside import FinishBeside
from .run import Run
from .snapshots import Snapshots


def simulate(
    dynamics: Dynamics,
    choreography: Choreography,
    terrain: Terrain,
    progress: Progress = silent,
    *,
    sources: Sources | None = None,
    base: Take | None = None,
    keep_from: int | None = None,
    snapshots: Snapshots | None = None,
    watch: Callable[[Run], None] | None = None,
    known_battle: str | None = None,
) -> Take:
    """Play and finish a fight. `sources` are the takes that the locks name.

    With a `base`, its rows are kept up to the first step that differs and, with `keep_from`, again from that frame on.
    `snapshots` of earlier runs make the result the same as a full run's. `watch` is called as rows arrive.
    If the battle of its crowds would have the key `known_battle`, which the caller holds, the take is left without it.
    """
    played = choreography
    sources = dict(sources or {})
    if base and keep_from is not None and max(keep_from, base.frames[0]) <= base.frames[-1]:
        rest = Lock((max(keep_from, int(base.frames[0])), int(base.frames[-1])), KEPT)
        played = replace(choreography, locks=(*choreography.locks, rest))
        sources[KEPT] = base
    if played.loop or any(track.carries for track in played.tracks):  # those may be played more than once
        snapshots = snapshots or Snapshots()

    def take_for(keys: Choreography, earlier: Take | None, watching: Callable[[Run], None] | None) -> Take:
        def again(take: Take, fetches: Fetches, latest: int) -> Take:
            rerun = Run(dynamics, keys, terrain, sources, take, snapshots, latest, fetches)
            return _played(rerun, terrain, take, progress, None)

        run = Run(dynamics, keys, terrain, sources, earlier, snapshots)
        return with_props_found(_played(run, terrain, earlier, progress, watching), run.fetches, again)

    battle = None
    if not known_battle or known_battle != key_of_battle(dynamics, choreography, terrain):
        battle = battle_of(dynamics, choreography, terrain, progress, base.battle if base else None)
    with dynamics.threads_for(played), compiling_reported(progress):
        if played.loop:  # the way back is planned from how the fight opens
            base = sources[OPENING] = take_for(replace(played, loop=False), base, None)
        return replace(take_for(played, base, watch), choreography=choreography, battle=battle)


def _played(
    run: Run, terrain: Terrain, base: Take | None, progress: Progress, watch: Callable[[Run], None] | None
) -> Take:
    """Play a run to its end, and make its take."""
    steps = run.choreography.steps - run.first
    base = base if run.first else None  # otherwise it may be of another cast
    with FinishBeside(run, terrain, base) as finish:
        while not run.done:
            run.advance(lambda: progress("Simulating", len(run.rows) / steps))
            finish.keep_up()
            if watch:
                watch(run)
        return take_of(run, terrain, base, finish, progress)
