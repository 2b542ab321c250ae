"""The figures of `marionette bench` as a Markdown page, each with its method. docs/measures.md is this page."""

import textwrap
from pathlib import Path

from ..targets import Target
from . import body_sections, crowd_section, intent_section, motion_sections, note_section, set_section, weight_section
from .definitions import SCENE_MEASURES, THRESHOLD_MEASURES
from .flight_section import flight
from .grab_section import grabs
from .hand_over_section import hand_over_section
from .painter_section import painter_section
from .tables import JUDGED, Blocks, Figures, judged, number, table

_COLUMNS = 120
_OUTSIDE = Path(__file__).with_name("outside.md")  # figures that tests and other commands print


def bench_page(figures: Figures) -> str:
    """A section is left out if its part was not run."""
    sections = {
        "rules_on": motion_sections.fights,
        "free_fights": motion_sections.free_fights,
        "level": motion_sections.level,
        "clip_table": motion_sections.baselines,
        "each_body": body_sections.each_body,
        "groups": body_sections.groups,
        "keyed_blows": body_sections.blows,
        "falls": weight_section.falls,
        "intent": intent_section.intent,
        "likeness": intent_section.likeness,
        "sets": set_section.sets,
        "grabs": grabs,
        "flight": flight,
        "crowds": crowd_section.crowds,
        "notes": note_section.notes,
        "hand_over": hand_over_section,
        "long_fight": motion_sections.drills,
        "joins": motion_sections.joins,
        "hits": motion_sections.hits,
        "accuracy": motion_sections.accuracy,
        "speed": _speed,
        "blender": _blender,
        "gpu": crowd_section.gpu,
        "terrain": _terrain,
        "painter": painter_section,
        "takes": _takes,
    }
    parts = [_opening, *(write for key, write in sections.items() if key in figures)]
    blocks = (block for write in parts for block in write(figures))
    filled = [each if each[0] in "#|`" else textwrap.fill(each, _COLUMNS, break_on_hyphens=False) for each in blocks]
    return "\n\n".join([*filled, _OUTSIDE.read_text(encoding="utf-8").strip()])


def _opening(figures: Figures) -> Blocks:
    yield "# Measures"
    yield (
        "Run `marionette report` for the measures of a take, and `marionette bench` for those of a pack. This page is "
        "generated from the bench's output. To change it, run these again:"
    )
    yield (
        "```sh\nmarionette bench --json --terrain recast_undulating.obj --against ../release \\\n"
        "    --monster kaiju.glb --hunter prisbrey_melee.glb --source quaternius_velociraptor.glb --source fox.glb \\\n"
        "    --shot unseen.npz > figures.json\n"
        "marionette bench --json --only hand_over --terrain recast_nav_test.obj > hand_over.json\n"
        "marionette bench --json --only capture --capture accad --only likeness --footage cmu \\\n"
        "    --monster kaiju.glb --hunter prisbrey_melee.glb > capture.json\n"
        "marionette bench --json --only sets --set recast_nav_test.obj --set recast_undulating.obj > sets.json\n"
        "marionette bench --json --only grabs --only flight --flyer dragon.glb > off_ground.json\n"
        "marionette bench --json --only crowds --only gpu --against ../release > crowds.json\n"
        "marionette bench --json --from figures.json --from hand_over.json --from capture.json --from sets.json \\\n"
        "    --from off_ground.json --from crowds.json > docs/measures.json\n"
        "marionette bench --from docs/measures.json --markdown > docs/measures.md\n```"
    )
    yield (
        "Without the [source files](reference/training.md), the comparisons with the artists' work are left out. "
        "The terrains are `undulating.obj` and `nav_test.obj` from `RecastDemo/Bin/Meshes` "
        "in GitHub's recastnavigation/recastnavigation, and `../release` is a "
        "checkout of commit 3a25389. `unseen.npz` is [this fight](reference/painters.md#judge-a-painter). "
        "`--only` runs [one part](reference/commands.md#the-parts-of-the-bench), and `--from` can be "
        "repeated to join parts. A figure in **bold** misses its target."
    )
    yield "## Definitions"
    yield (
        "These measures are taken on scene frames, from the visible surface of the generated bodies. They share no "
        "code or constant with a rule. With nothing to count, a measure is at its best, so read a share beside its "
        "count."
    )
    yield table(("Name", "Definition"), ((f"`{name}`", each.words) for name, each in SCENE_MEASURES.items()))
    yield (
        "The report also has measures with a threshold, taken on capsules and mostly on the 20 Hz steps. The solver "
        "works on the visible surface instead, so they count a capsule that stands out of a tapering tail, and the toe "
        "of a foot that rolls."
    )
    yield table(("Name", "Definition"), ((f"`{name}`", each.words) for name, each in THRESHOLD_MEASURES.items()))
    yield "## Figures"
    yield f"Machine: {figures['machine']}. Times vary by up to a third between runs."


def _speed(figures: Figures) -> Blocks:
    speed = figures["speed"]
    paper, whole, start = (speed[name] for name in ("paper_preset", "whole_step", "start"))
    several, long = speed["eight_variations"], speed["ten_times_as_long"]
    growth = long["peak_growth_mb"] / long["take_growth_mb"]
    rows = [
        judged("A whole fight, times faster than real time", whole["times_real_time"], target=Target(5, True)),
        judged("The networks' share of that time", whole["networks_share"], "%"),
        judged("Eight variations, side by side, over one fight", several["times_one"]),
        judged("A fight ten times as long, over the mean of five short ones", long["times_short"], target=Target(11)),
        judged("The growth of its peak memory by `tracemalloc`, over the take's own", growth, target=Target(1)),
        judged("A backend with the compiled loop in its cache, until it listens", start["backend"], "s", Target(4)),
        judged("`marionette simulate` of 1 s, from its start to its end", start["first_fight"], "s"),
        judged("A step of both networks at the `paper` preset, with a full window", paper["cached_ms"], "ms"),
        judged("Recomputing that window, over the cached step", paper["times_faster"], target=Target(25, True)),
    ]
    if crowd := speed.get("eight_fighters"):
        rows.insert(
            2, judged("Four monsters against four hunters, over one of each", crowd["times_two"], target=Target(4))
        )
    if other := speed.get("against"):
        words = f"The monster and the hunter, times faster than in checkout `{other['checkout']}`"
        rows.insert(1, judged(words, other["times_faster"], target=Target(1.5, True)))
        words = "`marionette simulate` of 1 s, over the time that it takes there"
        rows.insert(2, judged(words, other["start_share"], target=Target(0.5)))
    for kind, each in figures.get("planning", {}).items():
        words = f"Reading and planning {each['keys']:,} keys in `{kind}`, over a tenth as many"
        rows.append(judged(words, each["times_few"], target=Target(12)))
    if "seconds_per_painted_frame" in figures and "painter_and_cycles" not in figures:  # which has that time
        rows.append(judged("A frame of the embedded painter", figures["seconds_per_painted_frame"], "s", Target(0.6)))
    yield "### Speed"
    yield "Each baseline is timed in the same run. Fights are on hills, with all rules and the finish."
    yield table(JUDGED, rows)


def _blender(figures: Figures) -> Blocks:
    own, edit = figures["blender"], figures["blender"]["late_edit"]
    yield "### In Blender"
    yield "The add-on runs in bpy with its backend in another process, and the bench stands in for Blender's timers."
    stalls, redraws = own["longest_stall_ms"].items(), own.get("eight_fighters_ms", {}).items()
    shown = [edit["shown"]] if "shown" in edit else []
    yield table(
        JUDGED,
        (
            *(judged("A key moved 2 s before the end, until it shows", each, "s", Target(0.4)) for each in shown),
            judged("Such an edit, until the finished take is in place", edit["seconds"], "s", Target(0.6)),
            judged("That, as a share of a full run", edit["share"], "%", Target(0.25)),
            judged(
                "A full run while a range is painted, over one alone", own["full_run_while_painting"]["times_alone"]
            ),
            *(
                judged(f"A note in the middle of 20 s, until it shows: `{kind}`", each["shown"], "s", Target(1))
                for kind, each in own.get("notes", {}).items()
            ),
            *(judged(f"The main thread's longest stall: {name}", ms, "ms", Target(50)) for name, ms in stalls),
            *(
                judged(f"The add-on's share of a redraw with eight fighters: `{name}`", ms, "ms")
                for name, ms in redraws
            ),
        ),
    )


def _terrain(figures: Figures) -> Blocks:
    side = figures["terrain"]["level"]["side"]
    files = {
        "height_map": f"A 16-bit PNG of {side} samples each way",
        "level": f"An OBJ of {2 * (side // 4) ** 2:,} triangles",
    }
    rows = (
        (files[kind], number(each["seconds"], "s"), number(each["peak_gigabytes"], "GB"))
        for kind, each in figures["terrain"].items()
    )
    yield "### Large terrain"
    yield table(("File", "From the file to the first query", "Peak memory by `tracemalloc`"), rows)


def _takes(figures: Figures) -> Blocks:
    yield "### A pack from takes"
    yield (
        "A pack is trained from scratch on nothing but takes of this one. Both then play each keyed action on flat "
        "ground. The figure is the mean distance between their joints, in the root's frame."
    )
    rows = (
        judged(f"The {body}'s {kind} over {own['actions']:.0f} actions", own[kind], "cm", Target(0.05))
        for body, own in figures["takes"].items()
        for kind in ("mean", "worst")
    )
    yield table(JUDGED, rows)
