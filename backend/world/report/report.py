"""A take's measures, problems and hits together."""

from dataclasses import asdict, dataclass
from typing import Any

from ..measures.summary import MeasuredTake
from ..state import BODIES
from ..take.take import Take
from .measures import measure_body, scene_clearance, scene_overlap
from .problems import LANDED, HitResult, Problem, describe, find_problems

__all__ = ["LANDED", "HitResult", "Problem", "Report", "build_report", "describe", "problem_report"]


@dataclass(frozen=True)
class Report:
    measures: dict[str, dict[str, float]]  # by name, then by body
    problems: list[Problem]  # worst first
    hits: list[HitResult]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Report":
        problems = [Problem(**{**problem, "frames": tuple(problem["frames"])}) for problem in data["problems"]]
        return cls(data["measures"], problems, [HitResult(**hit) for hit in data["hits"]])


def build_report(take: Take) -> Report:
    measures: dict[str, dict[str, float]] = {}
    overlap, clearances = scene_overlap(take), [scene_clearance(take, index) for index in range(len(BODIES))]
    measured = MeasuredTake(take)
    for index, name in enumerate(BODIES):
        figures = measured.samples(index).figures() | measure_body(take, index, clearances[index], overlap)
        for measure, value in figures.items():
            measures.setdefault(measure, {})[name] = value
    return Report(measures, *find_problems(take, clearances, overlap, measured))


def problem_report(take: Take) -> Report:
    """A report's problems and hits, without the time that its measures take."""
    clearances = [scene_clearance(take, index) for index in range(len(BODIES))]
    return Report({}, *find_problems(take, clearances, scene_overlap(take)))


def hits_as_keyed(report: Report) -> int:
    """How many hits have landed, or have missed where a near miss was keyed."""
    return sum(hit.as_keyed if hit.as_keyed is not None else hit.landed for hit in report.hits)
