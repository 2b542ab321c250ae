"""The phrases that name a body's actions, its parts, and the answers to a blow. Most come from the body's own names."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations

from ..body.actions.action import Action
from ..body.actions.action_set import ActionSet
from ..body.bodies import Body
from .words import Phrase, Tense, inflected, phrases, verb_phrases, words_of

DODGE = "dodge"  # an answer that is keyed as a near miss and an action
_MOST_SHUFFLED = 3  # words in an action's name that may come in any order

_ANSWER_VERBS = {
    "flinch": ("flinch", "wince", "recoil"),
    "stagger": ("stagger", "stagger back", "stumble", "stumble back", "reel"),
    "knock_down": ("fall", "fall down", "fall over", "go down", "topple", "topple over", "knock down"),
    "death": ("die", "death", "fall dead", "drop dead"),
    "guard": ("guard", "block"),
    "parry": ("parry",),
    "none": ("shrug it off", "ignore it", "do not react"),
    DODGE: ("dodge", "evade", "dodge aside", "dodge away", "roll aside", "roll away"),
}
_PARTICIPLES = {"stagger": ("staggered",), "knock_down": ("knocked down", "knocked over"), "death": ("killed", "slain")}
_WAYS = {
    "left": ("to the left",),
    "right": ("to the right",),
    "back": ("backward", "backwards"),
}
_SIDES = {"l": "left", "r": "right"}
_PART_SYNONYMS = {"shin": "leg", "forearm": "arm", "jaw": "jaws", "hips": "hip"}

# What a struck fighter may do, and the reaction that it means.
ANSWERS = {phrase: kind for kind, verbs in _ANSWER_VERBS.items() for phrase in verb_phrases(*verbs)}
ANSWERS |= {
    words_of(f"{auxiliary} {participle}"): kind
    for kind, participles in _PARTICIPLES.items()
    for participle in participles
    for auxiliary in ("is", "was", "gets", "got")
}
AUXILIARIES = phrases("is", "was")


@dataclass(frozen=True)
class Verb:
    action: Action
    tense: Tense


@lru_cache(maxsize=64)
def verbs_of(body: Body) -> dict[Phrase, Verb]:
    """Return every phrase that names one of the body's actions. An action's own name wins over any looser wording."""
    verbs: dict[Phrase, Verb] = {}
    for phrase, kind in ANSWERS.items():
        action = _action_of_answer(body.actions, kind)
        if action and phrase[:1] in phrases("is", "was", "gets", "got"):
            verbs[phrase] = Verb(action, Tense.PRESENT)
    wordings = [*_synonyms(body.actions)]
    wordings += [(wording, action) for action in body.actions for wording in _rewordings(action)]
    wordings += [(words_of(action.name), action) for action in body.actions]
    for wording, action in wordings:
        verbs |= {form: Verb(action, tense) for form, tense in inflected(wording)}
    verbs |= {words_of(action.name): Verb(action, Tense.PRESENT) for action in body.actions}
    verbs.pop((), None)  # a clip's name may have no letters
    return verbs


@lru_cache(maxsize=64)
def parts_of(body: Body) -> dict[Phrase, str]:
    """Return the joint that each phrase names. A run of numbered joints, such as a tail, answers by its middle one."""
    joints = [body.skeleton.names[joint] for joint in body.skeleton.flesh]
    parts: dict[Phrase, str] = {}
    runs: dict[Phrase, list[str]] = {}
    for joint in joints:
        words = words_of(joint)
        if words and words[-1].isdigit():
            runs.setdefault(words[:-1], []).append(joint)
        spoken = spoken_part(joint)
        parts[tuple(_PART_SYNONYMS.get(word, word) for word in spoken)] = joint
    parts |= {stem: run[(len(run) - 1) // 2] for stem, run in runs.items() if stem}
    parts |= {spoken_part(joint): joint for joint in joints}
    return parts | {words_of(joint): joint for joint in joints}


def spoken_part(joint: str) -> Phrase:
    """Return ("left", "shin") for "shin.L"."""
    words = words_of(joint)
    if len(words) > 1 and words[-1] in _SIDES:
        return (_SIDES[words[-1]], *words[:-1])
    return words


def usual_dodge(actions: ActionSet) -> Action | None:
    """Return the first dodge that does not lead into the attacker, or else any."""
    dodges = actions.with_role("dodge")
    return min(dodges, key=is_forwards, default=None)


def is_forwards(action: Action) -> bool:
    sideways, forwards = action.velocity
    return forwards > abs(sideways)


def _action_of_answer(actions: ActionSet, kind: str) -> Action | None:
    """Return what a body plays for an answer that is written with no blow before it."""
    if kind == DODGE:
        return usual_dodge(actions)
    if kind == "guard":
        return next(iter(actions.with_role("guard")), None)
    return None if kind in ("parry", "none") else actions.reaction(kind)


def _synonyms(actions: ActionSet) -> Iterator[tuple[Phrase, Action]]:
    """Yield the everyday words for the actions that bodies have under different names."""
    backwards = [gait for gait in actions.with_role("travel") if -gait.velocity[1] > abs(gait.velocity[0])]
    meanings = {verbs: _action_of_answer(actions, kind) for kind, verbs in _ANSWER_VERBS.items()}
    meanings["wait", "stand still"] = actions.idle
    meanings["rise", "stand up", "get back up"] = next(iter(actions.with_role("rise")), None)
    meanings["retreat", "back away", "back off", "step back"] = min(
        backwards, key=lambda gait: gait.speed, default=None
    )
    for verbs, action in meanings.items():
        if action:
            yield from ((words_of(verb), action) for verb in verbs)


def _rewordings(action: Action) -> Iterator[Phrase]:
    """Yield an action's name as one word, in other orders, and with its direction in other words."""
    words = words_of(action.name)
    if not words:
        return
    yield ("".join(words),)
    if len(words) <= _MOST_SHUFFLED:
        yield from permutations(words)
    for way in _WAYS.get(words[-1], ()):
        yield (*words[:-1], *words_of(way))
    if action.impact is None and is_forwards(action):
        yield from ((*words, way) for way in ("forward", "forwards", "in"))
