"""The page's section on the embedded painter."""

from functools import partial

from ..targets import Target
from .tables import JUDGED, Blocks, Figures, judged, limit, number, table


def painter_section(figures: Figures) -> Blocks:
    yield "### Painting"
    if "painter_and_cycles" in figures:
        yield from _second_version(figures["painter"], figures["painter_and_cycles"])
    else:
        yield from _first_version(figures["painter"])


def _second_version(looks: Figures, race: Figures) -> Blocks:
    row, cycles = partial(_row, looks), race["cycles"]
    gains = {look: {"gain": each["psnr"] - each["baseline_psnr"]} for look, each in looks.items()}
    yield (
        f"Each look is judged on {race['stills']} frames of [one shot](reference/painters.md#judge-a-painter), at "
        f"{race['width']} \u00d7 {race['height']}, against denoised Cycles renders with {race['samples']} "
        "samples. Neither has dust. "
        "The baseline is the painter's own plain shading, with its sky, ground, haze, gloss and hard shadows, "
        "and with its lights and pixel filter fitted to the very renders that are judged. IoU compares Blender's masks "
        "with what a small segmenter finds, which is fitted on renders of other frames. Flicker is the mean change "
        "over three frames with a still camera, of which the last is a restart."
    )
    yield table(
        ("Figure", *(look.title() for look in looks), "Target"),
        (
            row("PSNR", "psnr", "dB"),
            row("The baseline's", "baseline_psnr", "dB"),
            _row(gains, "The difference", "gain", "dB", Target(3, True)),
            row("The first fighter's IoU", "iou_monster", target=Target(0.9, True)),
            row("The same on the true renders", "renders_iou_monster"),
            row("The second fighter's IoU", "iou_hunter", target=Target(0.9, True)),
            row("The same on the true renders", "renders_iou_hunter"),
            row("Flicker, over the renders'", "flicker", target=Target(1.2)),
        ),
    )
    yield (
        f"On one frame of each look, the painter has {number(race['psnr'], 'dB')}. Cycles was given more samples until "
        "it came as near, with its quickest and with its usual denoiser settings. Its quickest such run had "
        f"{number(cycles['psnr'], 'dB')}, with {cycles['samples']} samples and the "
        f"{'quickest' if cycles['quick_denoiser'] else 'usual'} settings. Neither side's first frame is timed."
    )
    yield table(
        JUDGED,
        (
            judged("A painted frame of that shot", race["seconds"], "s", Target(0.6)),
            judged("A frame of that run of Cycles", cycles["seconds"], "s"),
            judged("The first over the second", race["seconds"] / cycles["seconds"], target=Target(1 / 3)),
        ),
    )


def _first_version(looks: Figures) -> Blocks:
    row = partial(_row, looks)

    def against(label: str, name: str, other: str, decibels: float, words: str) -> tuple[str, ...]:
        return (
            label,
            *(number(each[name], "dB", Target(each[other] + decibels, True)) for each in looks.values()),
            words,
        )

    yield (
        "Each look has a fight on unseen ground, whose frames are compared with Cycles renders of the artists' "
        "meshes. The segmenter is a small network fitted on true renders of another fight. The baseline fills each "
        "control id with its mean colour in the very renders that are judged. Flicker is the mean change from frame "
        "to frame with a still camera. The bodies start far apart and small, which makes the first second easier to "
        "paint."
    )
    yield table(
        ("Figure", *(look.title() for look in looks), "Target"),
        (
            row("The monster's IoU", "iou_monster", target=Target(0.8, True)),
            row("The same on the true renders", "renders_iou_monster"),
            row("The hunter's IoU", "iou_hunter", target=Target(0.65, True)),
            row("The same on the true renders", "renders_iou_hunter"),
            against("PSNR", "psnr", "baseline_psnr", 3, "3 dB over the baseline"),
            row("The baseline's", "baseline_psnr", "dB"),
            row("PSNR of the first second", "first_second_psnr", "dB"),
            against("Of the last second", "last_second_psnr", "first_second_psnr", -1, "within 1 dB of the first"),
            row("Of the last second's views, painted as a first", "last_second_as_first_psnr", "dB"),
            row("Flicker, over the renders'", "flicker", target=Target(1.5)),
        ),
    )


def _row(looks: Figures, label: str, name: str, unit: str = "ratio", target: Target | None = None) -> tuple[str, ...]:
    return label, *(number(each[name], unit, target) for each in looks.values()), limit(target, unit)
