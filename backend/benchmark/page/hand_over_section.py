"""The section of the bench's page that is about control rigs, beat lists and cuts."""

from ..targets import Target
from .tables import JUDGED, Blocks, Figures, judged, limit, number, table

# Each row's words, its figure's name, unit and target.
_Row = tuple[str, str, str, Target | None]
_RIG_ROWS: tuple[_Row, ...] = (
    ("The time that it takes", "seconds", "s", Target(10)),
    ("The worst deforming joint, from the take", "worst_joint", "mm", Target(0.01)),
    ("The worst joint of a planted foot", "worst_planted_joint", "mm", Target(0.002)),
    ("Frames with a key, on the mean moving curve", "mean_keyed_share", "%", Target(0.3)),
    ("On the busiest curve", "most_keyed_share", "%", Target(0.3)),
)
_CUT_ROWS: tuple[_Row, ...] = (
    ("Fights", "fights", "count", None),
    ("Keyed impacts", "impacts", "count", None),
    ("Those out of view", "out_of_view", "count", Target(0)),
    ("Those that are blocked", "blocked", "count", Target(0)),
    ("Cuts", "cuts", "count", None),
    ("Those that cross the line", "crosses_line", "count", Target(0)),
    ("The least turn on the same subject", "least_turn_degrees", "°", Target(30, at_least=True)),
    ("The shortest shot", "shortest_shot_seconds", "s", Target(0.5, at_least=True)),
    ("Frames with the camera in the terrain", "in_terrain", "count", Target(0)),
    ("Frames with it in a body", "in_body", "count", Target(0)),
)


def hand_over_section(figures: Figures) -> Blocks:
    own = figures["hand_over"]
    beats = own["beats"]
    yield "### Hand Over"
    yield (
        f"A fight of {own['seconds']} s on hills, with three keyed hits, is handed over. The heads of the deforming "
        "bones are compared on every frame, as Blender evaluates the rig before and after."
    )
    yield _side_by_side({name.replace("_", " ").capitalize(): each for name, each in own["rigs"].items()}, _RIG_ROWS)
    yield "### Beat lists"
    yield (
        f"{beats['lists']:.0f} model-written lists with {beats['beats']:.0f} beats are drafted and played, every other "
        "one on hills. Each beat is looked for in the take's actions and contacts."
    )
    yield table(
        JUDGED,
        (
            judged("Beats that play as written, in order", beats["share_as_written"], "%", Target(0.95, at_least=True)),
            judged("Others that are not reported", beats["failed_unreported"], "count", Target(0)),
        ),
    )
    yield "### Cuts"
    yield (
        "Rays are cast at the terrain's triangles and the skinned meshes, by code that the planner does not share. An "
        "impact is blocked if the first surface that the camera sees lies over 0.25 m from it."
    )
    yield _side_by_side({f"On {name}": each for name, each in own["cuts"].items()}, _CUT_ROWS)


def _side_by_side(columns: dict[str, Figures], rows: tuple[_Row, ...]) -> str:
    lines = []
    for words, name, unit, target in rows:
        cells = (number(each[name], unit, target) for each in columns.values())
        lines.append((words, *cells, limit(target, unit)))
    return table(("Figure", *columns, "Target"), lines)
