"""The weightless clock that moves a body through its actions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ...geometry.arrays import Array
from ...state import STEP_RATE
from ..ways import PLAIN_STYLE
from .action import Action
from .holds import Hold
from .phases import Phases

BLEND_STEPS = 6
MAX_LAYERS = 4


@dataclass(frozen=True)
class Playing:
    """Where a body is in its current action."""

    action: Action
    progress: float = 0.0  # 0 to 1
    age: int = 0  # steps since it began
    speed: float = 1.0
    outgoing: "Playing | None" = None  # the action that is still fading out
    delay: float = 0.0  # the share of a step after its first at which it really begins: frames fall between steps
    under: "Playing | None" = field(default=None, repr=False)  # all that played before, with its own fades
    hold: Hold | None = None
    phases: Phases | None = None  # where they have speeds of their own; `speed` then follows them
    performance: int = 0  # which of the action's
    style: tuple[float, ...] = PLAIN_STYLE
    lunge: float = 1.0  # times an attack's own travel

    @property
    def mark(self) -> str:
        """Of its performance."""
        return self.action.marks[self.performance]

    @property
    def style_row(self) -> list[float]:
        """Its performance, its lunge and its style, as a take stores them."""
        return [self.performance, self.lunge, *self.style]

    def styled_as(self, row: Sequence[float]) -> "Playing":
        """With what a `style_row` says. A performance that the action no longer has becomes its first."""
        performance, lunge, *style = row
        performance = int(performance) if 0 <= performance < len(self.action.marks) else 0
        return replace(self, performance=performance, lunge=lunge, style=tuple(style))

    @property
    def blend(self) -> float:
        """This action's share of the pose; what played before has the rest."""
        share = min((self.age + 1 - self.delay) / BLEND_STEPS, 1.0) if self.outgoing else 1.0
        return share * share * (3 - 2 * share)

    @property
    def layers(self) -> list[tuple["Playing", float]]:
        """The actions that show, newest first, with their shares. A fade that is cut into runs on underneath."""
        found: list[tuple[Playing, float]] = []
        now, left = self, 1.0
        while (below := now.under or now.outgoing) and len(found) < MAX_LAYERS - 1:
            found.append((now, left * now.blend))
            now, left = below, left - found[-1][1]
        return [*found, (now, left)]

    @property
    def stride(self) -> float:
        """Steps of the action at its own speed that this step has covered. A delayed start covers fewer."""
        if self.age:
            return self.speed * self.unheld * (1 - self.delay * (self.age == 1))
        return min(self.progress * self.action.seconds * STEP_RATE, self.speed)

    @property
    def unheld(self) -> float:
        """The share of its speed that a hold has left it on this step."""
        return self.hold.speed_at(self.age - 1) if self.hold else 1.0

    @property
    def steps_left(self) -> float:
        held = self.hold.steps - self.hold.lost_by(self.age) if self.hold else 0.0
        if self.phases:
            return self.phases.end - self.phases.skipped - self._without_hold(self.age) + held
        return (1 - self.progress) * self.action.seconds * STEP_RATE / self.speed + held

    @property
    def seconds_to_impact(self) -> float:
        """At the action's own speed. It is negative after the impact, and infinite for an action without one."""
        impact = self.action.impact
        return (impact.progress - self.progress) * self.action.seconds if impact else math.inf

    @property
    def finished(self) -> bool:
        """Whether a one-shot has no room for another step. Death never finishes."""
        return not self.action.loops and self.action.role != "death" and self.steps_left < 1 - 1e-6

    @property
    def may_choose(self) -> bool:
        return self.finished or (self.action.loops and (self.age + 1) % self.action.decision_steps == 0)

    def rate(self, pace: float) -> float:
        """Playback rate. `pace` is the speed of the feet over the ground in the last step, in metres a second."""
        return self.action.cadence(pace) if self.action.role == "travel" else self.speed

    def advanced(self, pace: float) -> "Playing":
        """The same action one step later."""
        speed, steps = self.speed, self.rate(pace)
        if self.phases:
            speed = steps = self.phases.speed_between(self._without_hold(self.age), self._without_hold(self.age + 1))
        steps *= 1 if self.age else 1 - self.delay
        if self.hold:
            steps *= self.hold.speed_at(self.age)
        progress = self.progress + steps / (self.action.seconds * STEP_RATE)
        progress = progress % 1.0 if self.action.loops else min(progress, 1.0)
        fading = self.age + 2 - self.delay < BLEND_STEPS
        outgoing = self.outgoing.advanced(pace) if self.outgoing and fading else None
        under = self.under.advanced(pace) if self.under and fading else None
        timing = self.delay, under, self.hold, self.phases
        manner = self.performance, self.style, self.lunge
        return Playing(self.action, progress, self.age + 1, speed, outgoing, *timing, *manner)

    def _without_hold(self, age: int) -> float:
        """The steps since it began, less those that a hold has added."""
        return age - self.hold.lost_by(age) if self.hold else age

    def with_each(self, changed: Callable[["Playing"], "Playing"]) -> "Playing":
        """With one change made to itself, and to every action that is fading out under it."""
        if not (self.outgoing or self.under):
            return changed(self)
        outgoing = self.outgoing and self.outgoing.with_each(changed)
        under = self.under and self.under.with_each(changed)
        return replace(changed(self), outgoing=outgoing, under=under)

    def cut_to(self, start: "Playing", pace: float) -> "Playing":
        """One step later, beginning `start`, while whichever action shows most fades out."""
        leading = self.outgoing if self.outgoing and self.blend < 0.5 else self
        outgoing = replace(leading, outgoing=None, under=None).advanced(pace)
        return replace(start, outgoing=outgoing, under=self.advanced(pace) if self.outgoing else None)

    def followed_by(self, action: Action, pace: float) -> "Playing":
        """One step later, given the action chosen for it."""
        if action.id == self.action.id and not self.finished:
            return self.advanced(pace)
        return self.keyed(Playing(action), pace)

    def keyed(self, start: "Playing", pace: float) -> "Playing":
        """As `cut_to`, but a loop that is playing goes on, and gaits keep their phase: all start on the same foot."""
        if start.action.loops and start.action.id == self.action.id:
            return replace(self.advanced(pace), speed=start.speed)
        in_stride = start.action.role == self.action.role == "travel"
        in_phase = replace(start, progress=self.advanced(pace).progress, delay=0.0)
        return self.cut_to(in_phase if in_stride else start, pace)

    def joining(self, recorded: "Playing", pace: float) -> "Playing":
        """One step later, at the action and progress of a recorded step. It fades in unless it is playing already."""
        own = self.advanced(pace)
        seconds_apart = abs(math.remainder(own.progress - recorded.progress, 1)) * own.action.seconds
        if own.action.id == recorded.action.id and seconds_apart < 0.08:
            timed = replace(own, progress=recorded.progress, speed=recorded.speed)
            if own.performance == recorded.performance:
                return replace(timed, style=recorded.style, lunge=recorded.lunge)
        return self.cut_to(replace(recorded, age=0), pace)


def foot_pace(motion: Array, leg_length: float) -> float:
    """Metres a second that the feet cover for a root motion (x, y, z, turn). Turning on the spot takes steps too."""
    x, _, z, turn = motion.tolist()
    return (math.hypot(x, z) + 0.4 * leg_length * abs(turn)) * STEP_RATE
