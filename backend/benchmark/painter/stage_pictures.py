"""A painter of version 2 against Cycles: how near it comes, and how long Cycles takes to come as near."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import MarionetteError
from ...observation.embedded import SIZE
from ...observation.paint_job import PaintJob
from ...observation.shading.layers import PlainShader
from ...observation.style import RESTART_FRAMES, Style, chain_start
from ...painting.painters import paint
from ...training.painter.shots import Shots
from ...training.painter.skins import Skin
from ...world.geometry.arrays import Array
from ...world.shots.dust import NO_DUST
from ...world.shots.looks import STAGE_LOOKS
from ...world.shots.scenery import Mesh, SceneObject, Scenery, plain_faces
from ...world.shots.shot import Shot, View
from ...world.shots.stage import moved_to
from ...world.state import BODIES
from ..page.tables import Figures
from .pictures import Trial, decibels, fitted_segmenter, iou, segments
from .plain_shading import best_plain

_TEACHING_SAMPLES = 2  # in the renders that the segmenter is fitted on
_RACED_SAMPLES = (1, 2, 3, 4, 6, 8, 12, 16)


@dataclass(frozen=True)
class Sample:
    stills: int  # for each look
    samples: int  # of Cycles, in a pixel of those
    looks: tuple[str, ...] = tuple(STAGE_LOOKS)
    size: tuple[int, int] = SIZE
    segmenter_steps: int = 6000


FULL = Sample(3, 32)
QUICK = Sample(1, 8, ("meadow",), (384, 216), 500)


def wearing(shot: Shot, skins: Sequence[Skin]) -> Shot:
    """With the skins in place of the generated bodies."""
    faces = [plain_faces(skin.triangles, skin.colours) for skin in skins]

    def scenery(view: View) -> Scenery:
        posed = map(Skin.posed, skins, shot.skeletons, view.points, view.turns)
        meshes = (Mesh(vertices.astype(np.float32), (own,)) for vertices, own in zip(posed, faces, strict=True))
        objects = tuple(SceneObject(mesh, moved_to(np.zeros(3)), owner) for owner, mesh in enumerate(meshes))
        return Scenery(objects, tuple(range(len(skins))))

    return replace(shot, views={frame: replace(view, scenery=scenery(view)) for frame, view in shot.views.items()})


def likeness(trial: Trial, shot: Shot, sample: Sample) -> tuple[Figures, list[tuple[str, Array]]]:
    """The figures, and pictures for a sheet. Cycles renders no dust, so none is painted."""
    if len(shot.skeletons) != len(BODIES) or len(shot.views) < 3 * RESTART_FRAMES:
        raise MarionetteError(f"the painter is judged on two fighters over {3 * RESTART_FRAMES} frames or more")
    shot = replace(shot, views={frame: replace(view, dust=NO_DUST) for frame, view in shot.views.items()})
    judge, looks = _Judge(trial, shot, sample), sample.looks
    # Judged frames lie between those that teach the segmenter, and each look has others.
    frames = np.linspace(shot.first, max(shot.views), 2 * sample.stills * len(looks) + 1).astype(int).tolist()
    trial.progress("Fitting the segmenter", 0.0)
    teaching = [(frame, looks[index % len(looks)]) for index, frame in enumerate(frames[::2])]
    taught = judge.rendered(teaching, _TEACHING_SAMPLES, with_masks=True)
    if not all((taught["masks"] == kind).any() for kind in (1, 2)):
        raise MarionetteError("the camera does not see both fighters; give a shot that shows them")
    segmenter = fitted_segmenter(taught["pictures"], taught["masks"], sample.segmenter_steps, wide=True)
    figures, sheet, raced = dict[str, Figures](), [], []
    for number, look in enumerate(looks):
        trial.progress("Judging the painter", number / len(looks))
        own = frames[1::2][number :: len(looks)]
        truth = judge.rendered([(frame, look) for frame in own], sample.samples, with_masks=True)
        true, painted = truth["pictures"], judge.painted(own, look)
        plain, figures[look] = judge.plain(own, look, true), {}
        for name, found in (("iou", segments(segmenter, painted)), ("renders_iou", segments(segmenter, true))):
            figures[look] |= {f"{name}_{body}": iou(found, truth["masks"], n) for n, body in enumerate(BODIES, 1)}
        middle = len(own) // 2
        figures[look] |= {"psnr": decibels(painted, true), "baseline_psnr": decibels(plain, true)}
        figures[look]["flicker"] = judge.flicker(own[middle], look)
        sheet += [(f"{look}: plain shading", plain[middle]), ("painted", painted[middle]), ("Cycles", true[middle])]
        raced.append(((own[middle], look), painted[middle], true[middle]))
    trial.progress("Timing Cycles", 0.0)
    stills, painted, true = zip(*raced, strict=True)
    race = judge.race(stills, np.array(painted), np.array(true))
    described = {"width": sample.size[0], "height": sample.size[1], "stills": sample.stills, "samples": sample.samples}
    return {"painter": figures, "painter_and_cycles": described | race}, sheet


@dataclass(frozen=True)
class _Judge:
    trial: Trial
    shot: Shot
    sample: Sample

    def rendered(self, stills: Sequence[tuple[int, str]], samples: int, **settings: int) -> dict[str, Array]:
        """Each still is a frame and a look."""
        shot = self.shot.with_views([self.shot.views[frame] for frame, _ in stills])
        looks = tuple(STAGE_LOOKS[look] for _, look in stills)
        return self.trial.render(Shots(shot, self.sample.size, looks, (), samples, whole_stage=True, **settings))  # type: ignore[arg-type]

    def painted(self, frames: Sequence[int], look: str) -> Array:
        work = PaintJob(self.shot, frames, Style(look=look, size=self.sample.size))
        return np.array([picture for _, picture in paint(self.trial.painter, work)])

    def plain(self, frames: Sequence[int], look: str, truth: Array) -> Array:
        with PlainShader(self.shot.skeletons, self.shot.terrain, self.sample.size) as shader:
            return best_plain(
                np.array([shader.draw(self.shot.views[each], STAGE_LOOKS[look]) for each in frames]), truth
            )

    def flicker(self, near: int, look: str) -> float:
        """Mean change from frame to frame with a still camera, over the renders'. One of the two is a restart."""
        restart = max(chain_start(near), chain_start(self.shot.first) + 2 * RESTART_FRAMES)
        frames = range(restart - 2, restart + 1)
        camera = self.shot.views[restart].camera
        views = {frame: replace(view, camera=camera) for frame, view in self.shot.views.items()}
        still = replace(self, shot=replace(self.shot, views=views))
        true = still.rendered([(frame, look) for frame in frames], self.sample.samples // 2)["pictures"]
        ours, theirs = (
            np.abs(np.diff(each.astype(float), axis=0)).mean() for each in (still.painted(frames, look), true)
        )
        return float(ours / max(theirs, 1e-9))

    def race(self, stills: Sequence[tuple[int, str]], painted: Array, truth: Array) -> Figures:
        """Cycles gets more samples until it is as near as the painter, with its quickest denoiser and its usual one.

        Neither side's first frame is timed. If Cycles never comes as near, its last try is given.
        """
        wanted, tries = decibels(painted, truth), []
        for is_quick in (True, False):
            for samples in _RACED_SAMPLES:
                result = self.rendered([stills[-1], *stills], samples, quick_denoiser=is_quick, seed=1)
                psnr = decibels(result["pictures"][1:], truth)
                seconds = float(result["seconds"][1:].mean())
                tries.append({"samples": samples, "quick_denoiser": is_quick, "psnr": psnr, "seconds": seconds})
                if any(each["psnr"] >= wanted and each["seconds"] <= seconds for each in tries):
                    break
        best = min(
            (each for each in tries if each["psnr"] >= wanted), key=lambda each: each["seconds"], default=tries[-1]
        )
        frames = list(self.shot.views)[: 2 * RESTART_FRAMES + 1]
        work = PaintJob(self.shot, frames, Style(size=self.sample.size))
        stamps = [time.perf_counter() for _ in paint(self.trial.painter, work)]
        return {"psnr": wanted, "seconds": float(np.diff(stamps).mean()), "cycles": best}
