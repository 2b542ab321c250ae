"""All that one body is trained from: its rig and recipe, and any uncut takes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...errors import MarionetteError
from ...networks.dynamics import Dynamics
from ...world.body.bodies import Body
from ..capture.footage import Footage, footage_of
from ..clips.library import Library
from ..clips.suggesting import Suggestions
from ..rigs.recipe import Recipe
from ..rigs.rig_motion import RigMotion
from ..rigs.rigging import build_skeleton
from .fitting import body_library
from .recipe_choice import body_recipe


@dataclass(frozen=True)
class Source:
    recipe: Recipe
    rig: RigMotion
    chosen: Suggestions  # with all that was found in the takes, if there are any
    footage: Footage
    credit: str  # of the takes

    def library(self, name: str, shipped: Dynamics) -> Library:
        """Without the takes that are kept back."""
        library = body_library(name, self.recipe, self.rig, shipped, self.footage.parted()[0])
        return replace(library, credit=f"{library.credit}. {self.credit}") if self.credit else library


def source_of(
    name: str,
    rig: RigMotion,
    file: str,
    chosen: Suggestions | None,
    known: Body | None,
    takes: Mapping[str, RigMotion] | None = None,
    credit: str = "",
) -> Source:
    """`file` is the rig's, and `known` the body whose actions keep their ids. `chosen` corrects what is worked out."""
    found = chosen.found if chosen else None
    if found and not takes:
        raise MarionetteError("the moves list what was `found` in takes; give the folder that has those")
    recipe, rig, chosen = body_recipe(name, rig, f"{name.title()}: {file}", chosen, known)
    footage = footage_of(build_skeleton(recipe, rig), takes or {}, found)
    chosen = replace(chosen, found=footage.found) if takes else chosen
    return Source(recipe, rig, chosen, footage, " ".join(credit.split()))
