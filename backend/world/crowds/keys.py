"""All that a battle depends on, as one digest. A take whose digest has not changed keeps its battle."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace

from ..body.bodies import Body
from ..choreography.choreography import Choreography
from ..terrain.terrain import Terrain
from .manners import keyed_manners
from .muster import leaving_steps

_RULES_VERSION = 1  # raise it when extras come to move differently, so that stored battles are played again


def battle_steps(choreography: Choreography) -> int:
    """At least as many as without slow motion and hit-stop, so that a named fighter's `stop` changes no battle."""
    unslowed = Choreography(choreography.frames, choreography.fps)
    return max(unslowed.steps, replace(choreography, hits=()).steps, choreography.steps)


def battle_key(choreography: Choreography, terrain: Terrain, bodies: Mapping[str, Body]) -> str:
    """No name counts, and nothing of the named fighters or of the set's moving parts."""
    steps, crowds = battle_steps(choreography), choreography.crowds
    settings = _RULES_VERSION, steps, choreography.seed, float(choreography.temperature), choreography.crowd_teams
    digest = hashlib.sha256(json.dumps([*settings, terrain.still.digest]).encode())
    for crowd in crowds:
        worn = [outfit.to_json() for outfit in crowd.outfits]
        places = [*crowd.area, *((*each.at[:2], each.radius) for each in crowd.avoid)]
        digest.update(json.dumps([crowd.id, crowd.body, crowd.count, float(crowd.scale), places, worn]).encode())
        digest.update(bodies[crowd.body].described.encode() if crowd.body in bodies else b"")
        digest.update(keyed_manners(choreography, crowd, steps).tobytes())
        digest.update(leaving_steps(choreography, crowd).tobytes())
    return digest.hexdigest()
