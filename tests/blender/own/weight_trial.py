"""The bench's figures for weight and for falls, on a public human and a public creature.

    python tests/blender/own/weight_trial.py DATA

DATA is the folder of characters that MARIONETTE_TEST_DATA has under `data`. It prints figures for docs/measures.md.
"""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from marionette_fights.backend.benchmark import falls
from marionette_fights.backend.loading import load_dynamics
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.measures.summary import MeasuredTake, Samples
from marionette_fights.backend.world.terrain.arena import rolling_arena
from marionette_fights.backend.world.terrain.terrain import Terrain
from marionette_fights.marionette_blender.headless.standalone import read_outfits

FIGHTERS = [
    {"name": "Unreal male", "body": "hunter", "rig": "rigs/unreal_names_male.glb"},
    {"name": "Kaiju", "body": "monster", "rig": "monster/kaiju.glb"},
]
FIGHT_FRAMES = 900
SLOPES = (0, 0, 10, 20, 25, 30)  # degrees, of one free fight each
FALLS, LANDINGS = 25, 6
SHOWN = ("unsupported", "unsupported_frames", "attacks", "blow_speed", "jolt", "standing_slide", "floating")


def free_fights(dynamics, fight):
    measured = []
    for seed, slope in enumerate(SLOPES):
        terrain = rolling_arena(seed, slope) if slope else Terrain.flat()
        measured.append(MeasuredTake(simulate(dynamics, replace(fight, seed=seed), terrain)))
    return [Samples.joined([each.samples(place) for each in measured]).figures() for place in range(len(FIGHTERS))]


if __name__ == "__main__":
    pack = load_pack(None)
    dynamics = load_dynamics(pack, "cpu")
    fight = parse_choreography({"frames": [0, FIGHT_FRAMES], "fighters": FIGHTERS})
    fight = read_outfits(fight, Path(sys.argv[1]), pack)
    for fighter, free in zip(fight.roster, free_fights(dynamics, fight), strict=True):
        body = dynamics.bodies[fighter.body].body
        figures = {name: free[name] for name in SHOWN} | falls.falls_of(dynamics, body, FALLS, fighter.outfit)
        figures["worst_landing"] = falls.worst_landing(dynamics, body, LANDINGS, fighter.outfit)
        print(fighter.name, json.dumps(figures), flush=True)
    os._exit(0)  # bpy can hang while Python shuts down
