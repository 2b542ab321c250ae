"""How fast the networks and whole fights are, each beside its baseline."""

import copy
import math
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from ..devices import threads_for
from ..networks.dynamics import Dynamics
from ..networks.interface import Networks
from ..networks.pair.cached_model import NetworkInputs
from ..networks.pair.config import PRESETS
from ..networks.pair.features import KEY_JOINTS, MOTION_SIZE, OPPONENT_SIZE, marked_patch
from ..networks.pair.networks import PairNetworks
from ..networks.pair.steps import Steps, clock_row
from ..progress import Progress
from ..simulation.simulate import simulate
from ..simulation.variations import simulate_variations
from ..training.simulator.record import HELD_OUT
from ..world.body.actions.playing import Playing
from ..world.body.bodies import Bodies
from ..world.choreography.choreography import Choreography, Fighter
from ..world.choreography.file import parse_choreography
from ..world.planner.planner import plan
from ..world.state import BODIES, HUNTER, POSE_SIZE
from ..world.take.take import Take
from ..world.terrain.arena import rolling_arena
from ..world.terrain.patch import PATCH_SIZE
from ..world.terrain.terrain import Terrain
from .fights import FPS

_VARIATIONS, _SHORT_FIGHTS = 8, 5
_FRAMES_APART = 10  # of the keys that are planned


def speeds(dynamics: Dynamics, seconds: int, long_seconds: int, progress: Progress) -> dict[str, dict[str, float]]:
    terrain = rolling_arena(HELD_OUT - 1, slope=15, size=160)

    def fight(length: int, seed: int = 1, fighters: tuple[Fighter, ...] = (), by: Dynamics = dynamics) -> Take:
        choreography = Choreography((0, length * FPS), FPS, seed, fighters=fighters)
        return simulate(by, choreography, terrain, lambda _, at: progress("Speed", at))

    fight(1)
    watched, spent = _with_stopwatch(dynamics)
    singles = [_seconds(partial(fight, seconds, seed, by=watched)) for seed in range(_VARIATIONS)]
    crowd = {}
    if all(name in dynamics.bodies for name in BODIES):
        eight = tuple(Fighter(name=f"{body} {place}", body=body, team=body) for place in range(4) for body in BODIES)
        rounds = [[_seconds(partial(fight, seconds, seed, each)) for each in (eight, eight[:2])] for seed in range(3)]
        many, two = np.mean(rounds, 0).tolist()
        crowd["eight_fighters"] = {"seconds": many, "two": two, "times_two": many / two}
    one, timing = float(np.mean(singles)), Choreography((0, seconds * FPS), FPS)
    several = _seconds(lambda: simulate_variations(dynamics, timing, terrain, range(_VARIATIONS)))
    lengths = max(long_seconds // 10, 1), long_seconds
    # One short fight's time varies by a third from run to run.
    short = float(np.mean([_seconds(partial(fight, lengths[0], seed)) for seed in range(_SHORT_FIGHTS)]))
    long = _seconds(partial(fight, lengths[1]))
    progress("Memory", 0.0)
    (short_peak, short_take), (long_peak, long_take) = (_megabytes(fight, length) for length in lengths)
    return {
        "whole_step": {"times_real_time": seconds / one, "networks_share": sum(spent) / sum(singles)},
        **crowd,
        "eight_variations": {"seconds": several, "one": one, "times_one": several / one},
        "ten_times_as_long": {
            "seconds": long,
            "times_short": long / short,
            "peak_growth_mb": long_peak - short_peak,
            "take_growth_mb": long_take - short_take,
        },
    }


def planning(cast: Bodies, few: int) -> dict[str, dict[str, float]]:
    """Seconds to read and plan a choreography with `few` keys of one kind, and one with ten times as many."""

    def seconds(kind: str, count: int) -> float:
        keyed = [key(kind, number) for number in range(1, count + 1)]
        fight: dict[str, object] = {"hits": keyed} if kind == "hits" else {"hunter": {kind: keyed}}
        fight |= {"frames": [0, count * _FRAMES_APART]}
        return min(_seconds(lambda: plan(parse_choreography(fight), cast, Terrain.flat())) for _ in range(3))

    def key(kind: str, number: int) -> dict[str, object]:
        attack = cast[HUNTER].actions.with_role("attack")[0].name
        fields: dict[str, dict[str, object]] = {
            "actions": {"action": attack},
            "path": {"at": [5 * math.cos(number / 5), 5 * math.sin(number / 5)]},
            "headings": {"heading": 10 * (number % 9)},
            "hits": {"by": "hunter", "action": attack},
        }
        return {"frame": number * _FRAMES_APART, **fields[kind]}

    times = {kind: (seconds(kind, few), seconds(kind, 10 * few)) for kind in ("actions", "path", "headings", "hits")}
    return {kind: {"keys": 10 * few, "seconds": many, "times_few": many / some} for kind, (some, many) in times.items()}


@torch.inference_mode()
def paper_preset(like: Dynamics, quick: bool) -> dict[str, float]:
    """Milliseconds a step with a full window, over one whole round of re-encoding.

    The weights are random, and rounded as a pack stores them.
    """
    device = like.pair.device
    pair = PairNetworks(PRESETS["paper"], like.cast).half().float().to(device).eval()
    window = pair.config.pose.window
    clock = clock_row(like.cast, [Playing(b.actions.idle) for b in like.cast])[None]
    sizes = ((2, MOTION_SIZE), (2, OPPONENT_SIZE), (2, PATCH_SIZE), (2, KEY_JOINTS), (POSE_SIZE,))
    motion, opponent, patch, clearance, pose = (np.random.default_rng(0).normal(0, 0.1, (1, *size)) for size in sizes)
    seen = NetworkInputs(clock, motion, opponent, marked_patch(patch), clearance, pose)
    inference_model = pair.inference_model()
    steps = Steps(*(
        torch.tensor(each, dtype=torch.float32, device=device)[:, None].repeat_interleave(window, 1)
        for each in (clock, motion, opponent, patch, clearance, pose)
    ))  # fmt: skip
    networks, caches = inference_model.batch(1), inference_model.new_caches()

    def cached() -> None:
        for _ in range(window // 2):
            networks.decide(seen, caches[:1])
            networks.move(clock)
            networks.pose(seen, clock, motion, seen.patch, caches[1:])

    def recomputed() -> None:
        summary = pair.action_gpt(steps)[:, -1:]
        last = steps.map(lambda each: each[:, -1:])
        pair.action_gpt.logits(summary)[0].cpu()
        pair.action_gpt.root_motion(summary, last, last.clock).cpu()
        pair.pose_gpt(steps, steps.clock, steps.motion, steps.patch)[0][:, -1].cpu()

    with threads_for(pair):
        if not quick:
            cached()  # this also captures the graphs
        for cache in caches:
            cache.length = window
        fast = 1000 * _seconds(cached) / (window // 2)
        slow = 1000 * min(_seconds(recomputed) for _ in range(1 if quick else 5))
    return {"cached_ms": fast, "recomputed_ms": slow, "times_faster": slow / fast}


def _with_stopwatch(dynamics: Dynamics) -> tuple[Dynamics, list[float]]:
    """A twin for free fights, and the list to which it adds the seconds of each call to its networks."""
    twin, spent = copy.copy(dynamics), list[float]()

    def timed(method: Callable[..., object], *arguments: object) -> object:
        began, result = time.perf_counter(), method(*arguments)
        spent.append(time.perf_counter() - began)
        return result

    def networks_for(cast: Bodies) -> Networks:
        networks = dynamics.networks_for(cast)
        for name in ("decide", "move", "pose"):
            setattr(networks, name, partial(timed, getattr(networks, name)))
        return networks

    twin.networks_for = networks_for  # type: ignore[method-assign]
    return twin, spent


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _megabytes(fight: Callable[[int], Take], seconds: int) -> tuple[float, float]:
    """At the peak, and held by the take afterwards. Tracing is slow, so this is a run of its own."""
    tracemalloc.start()
    try:
        take = fight(seconds)
        held, peak = tracemalloc.get_traced_memory()
        del take
    finally:
        tracemalloc.stop()
    return peak / 1e6, held / 1e6
