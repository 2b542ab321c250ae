"""The bench's figures for grabs and rides, between a public human and a public creature.

    python tests/blender/own/grab_trial.py DATA

DATA is the folder of characters that MARIONETTE_TEST_DATA has under `data`. It prints figures for docs/measures.md.
"""

import json
import os
import sys
from pathlib import Path

from marionette_fights.backend.benchmark.grabs import trials
from marionette_fights.backend.loading import load_dynamics
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.marionette_blender.headless.standalone import read_outfits

FIGHTERS = [
    {"body": "hunter", "rig": "rigs/unreal_names_male.glb", "weapon": None},
    {"body": "monster", "rig": "monster/kaiju.glb", "scale": 1.5},
]
GRABS, RIDES = 24, 6


def played(dynamics, rigged, data, seed):
    """The trial of a choreography whose fighters wear the rigs."""
    fight = parse_choreography(data)
    for place, fighter in enumerate(fight.roster):
        own = rigged[fighter.body]
        fight = fight.with_track(place, outfit=own.outfit, scale=fighter.scale * own.scale)
    return trials.trial_of(simulate(dynamics, fight, trials.ground_for(seed)))


if __name__ == "__main__":
    pack = load_pack(None)
    dynamics = load_dynamics(pack, "cpu")
    dressed = read_outfits(parse_choreography({"frames": [0, 1], "fighters": FIGHTERS}), Path(sys.argv[1]), pack)
    rigged = {fighter.body: fighter for fighter in dressed.roster}
    bodies = [dynamics.bodies[name].body for name in rigged]
    grabs = [played(dynamics, rigged, trials.random_grab(bodies, seed), seed) for seed in range(GRABS)]
    print("Grabs", json.dumps(trials.figures_of(grabs)), flush=True)
    kinds = trials.rides_of(bodies)
    fights = (trials.random_ride(bodies[0], *kinds[seed % len(kinds)], seed) for seed in range(RIDES))
    rides = [played(dynamics, rigged, fight, seed) for seed, fight in enumerate(fights)]
    print("Rides", json.dumps(trials.figures_of(rides)), flush=True)
    os._exit(0)  # bpy can hang while Python shuts down
