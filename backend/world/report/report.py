"""A take's measures, problems, hits and contacts together."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..measures.crowds import crowd_measures
from ..measures.summary import MeasuredTake
from ..take.take import Take
from .contacts import ContactResult, contacts_of
from .crowds.problems import crowd_problems
from .measures import deepest_overlaps, measure_body, scene_clearance
from .problems import LANDED, HitResult, Problem, describe, find_problems

__all__ = ["LANDED", "HitResult", "Problem", "Report", "build_report", "describe", "problem_report"]


@dataclass(frozen=True)
class Report:
    measures: dict[str, dict[str, float]]  # by name, then by fighter
    problems: list[Problem]  # worst first
    hits: list[HitResult]
    contacts: list[ContactResult] = field(default_factory=list)
    crowds: dict[str, dict[str, float]] = field(default_factory=dict)  # measures by crowd, and then by name

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Report":
        problems = [Problem(**{**problem, "frames": tuple(problem["frames"])}) for problem in data["problems"]]
        contacts = [
            ContactResult(**{**each, "point": tuple(each["point"]), "normal": tuple(each["normal"])})
            for each in data.get("contacts", ())
        ]
        hits = [HitResult(**hit) for hit in data["hits"]]
        return cls(data["measures"], problems, hits, contacts, data.get("crowds", {}))


def build_report(take: Take) -> Report:
    measures: dict[str, dict[str, float]] = {}
    overlaps, measured = deepest_overlaps(take), MeasuredTake(take)
    for index, name in enumerate(take.names):
        on_capsules = measure_body(take, index, scene_clearance(take, index), overlaps[index])
        for measure, value in (measured.samples(index).figures() | on_capsules).items():
            measures.setdefault(measure, {})[name] = value
    return replace(problem_report(take, measured), measures=measures, crowds=crowd_measures(take))


def problem_report(take: Take, measured: MeasuredTake | None = None) -> Report:
    """A report's problems, hits and contacts, without the time that its measures take."""
    return with_crowds(Report({}, *find_problems(measured or MeasuredTake(take)), contacts_of(take)), take)


def with_crowds(report: Report, take: Take) -> Report:
    """A report of the named fighters alone, with the problems of the take's crowds before its own."""
    return replace(report, problems=[*crowd_problems(take), *report.problems])


def hits_as_keyed(report: Report) -> int:
    """How many hits have landed, or have missed where a near miss was keyed."""
    return sum(hit.as_keyed if hit.as_keyed is not None else hit.landed for hit in report.hits)
