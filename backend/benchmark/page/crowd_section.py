"""The sections of the bench's page that are about crowds, and about the graphics card."""

from ..crowds.armies import AVOIDED
from ..crowds.conduct import IN_WALL, TOUCHING
from ..targets import Target
from .tables import JUDGED, Blocks, Figures, judged, limit, number, table

_CONDUCT = {
    "fought": ("Extras that strike a blow or take one", "%", Target(0.8, True)),
    "least_fought": ("The same in the worst battle", "%", Target(0.8, True)),
    "dead": ("Extras that are down at the end", "%", None),
    "in_avoid": ("Extras with any joint in what they avoid, on any frame", "count", Target(0)),
    "slide": ("`slide`, until each one falls", "cm/s", Target(0.03)),
    "overlapping_frames": ("Frames on which an extra's trunk is over 5 cm inside another's", "%", Target(0.01)),
    "landed": ("Attacks that land, of those that get to their impact", "%", None),
    "touching": (f"Those within {100 * TOUCHING:g} cm of the target's surface on that step", "%", None),
    "penetrating_frames_2cm": ("Frames with skin or a blade over 2 cm under the ground", "%", None),
    "in_walls": (f"Frames with any over {100 * IN_WALL:g} cm in a wall", "%", None),
}
_MILLIONTHS = 1e6


def crowds(figures: Figures) -> Blocks:
    own = figures["crowds"]
    conduct, grounds = own["conduct"], own["conduct"]["grounds"]
    yield "### Crowds"
    yield (
        f"Two crowds of hunters, {conduct['extras']} in all, start 40 m apart and keep {AVOIDED:g} m from a "
        f"duel. Each figure is the mean of {conduct['battles']} battles of {conduct['seconds']:g} s. A trunk is the "
        "balls round the joints of a torso."
    )
    rows = (
        (words, *(number(each[name], unit, target) for each in grounds.values()), limit(target, unit))
        for name, (words, unit, target) in _CONDUCT.items()
    )
    yield table(("Figure", *grounds, "Target"), rows)
    yield (
        f"Costs are the processor's time on one thread, for {own['costs']['seconds']:g} s on level ground. The crowds "
        "start 18 m apart, and a larger one has a wider area. Memory is the peak by `tracemalloc`."
    )
    moved = judged("The most that any extra moves when the duel is edited", conduct["moved_by_edit"], "cm", Target(0))
    yield table(JUDGED, [*_cost_rows(own["costs"]), moved, *_blender_rows(own.get("blender"))])


def _cost_rows(costs: Figures) -> list[tuple[str, str, str]]:
    battle, ten_times = costs["battle"], costs["ten_times"]
    rows = [
        judged(f"One fighter's step in a battle of {costs['cast']}", battle["simulating"], "ms"),
        judged("Its share of the report", battle["reporting"], "ms"),
    ]
    if named := costs.get("named"):
        words = f"That step, over one of {costs['named_count']} named fighters' in checkout `{costs['checkout']}`"
        rows.append(judged(words, battle["simulating"] / named["simulating"], target=Target(0.2)))
        rows.append(
            judged("The same with both reports", sum(battle.values()) / sum(named.values()), target=Target(0.2))
        )
    words = f"{10 * costs['few']} extras over {costs['few']}, with the report"
    return [
        *rows,
        judged(f"{words}: time", ten_times["time"], target=Target(12)),
        judged(f"{words}: memory", ten_times["memory"], target=Target(12)),
    ]


def _blender_rows(own: Figures | None) -> list[tuple[str, str, str]]:
    if not own:
        return []
    words = f"In bpy, with {own['extras']} extras for {own['seconds']:g} s"
    return [
        judged(f"{words}: posing them, the overlays and the lanes on a new frame", own["redraw_ms"], "ms", Target(20)),
        judged("What the take and its armatures add to an uncompressed .blend", own["megabytes"], "MB", Target(60)),
        judged("A late edit of the duel until it shows, over that without crowds", own["edit_shown"], target=Target(1)),
        judged("The same until its take is in place", own["edit_finished"]),
    ]


def gpu(figures: Figures) -> Blocks:
    own = figures["gpu"]
    yield "### The graphics card"
    if own["is_card"]:
        yield f"`marionette bench --only gpu` ran on: {own['device']}."
    else:
        yield (
            "**`marionette bench --only gpu` has not run on a GPU.** These figures are of the same code with the CPU "
            "as its device. They show that the batches agree with the compiled networks, and say nothing of a card."
        )
    rows = [judged("The whole part", own["seconds"], "s", Target(480))]
    if crowd := own.get("crowds"):
        for name in ("numpy", "torch"):
            words = f"Batches in {name} against the compiled networks: the largest difference"
            rows.append(judged(words, _MILLIONTHS * crowd[f"{name}_difference"], "millionths", Target(1000)))
        words = f"A battle of {crowd['extras']:.0f} extras in torch on the device, over one in numpy"
        rows.append(judged(words, crowd["torch_seconds"] / crowd["numpy_seconds"]))
    if pair := own.get("pair"):
        rows.append(judged("The pair's first steps, against the CPU's", pair["difference"], "mm", Target(0.001)))
        if "paper_step_ms" in pair:
            rows.append(judged("A step of the pair's networks at the `paper` preset", pair["paper_step_ms"], "ms"))
    if training := own.get("training"):
        rows.append(judged("Training: the first loss, against the CPU's", training["difference"], "%", Target(0.001)))
        rows.append(judged("ActionGPT's loss afterwards, over its first", training["loss_left"], target=Target(1)))
        rows.append(
            judged("Batches a second. A card's are eight times as large", training["batches_a_second"], "count")
        )
    if painter := own.get("painter"):
        rows.append(judged("A painted frame against the CPU's, of 255", painter["difference"], target=Target(1)))
        rows.append(judged("A painted frame", painter["seconds_a_frame"], "s"))
    yield table(JUDGED, rows)
    yield from (f"**The trial of `{name}` failed:** {error}" for name, error in own["failures"].items())
