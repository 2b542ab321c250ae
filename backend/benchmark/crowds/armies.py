"""The fights of the crowds' trials, as the fields of a choreography."""

from typing import Any

FPS = 30
AVOIDED = 6.0  # metres round the duel
_DEPTH = 8.0  # metres, of an area
_WIDTH_EACH = 44 / 60  # metres of that for each extra


def duel(seconds: float, seed: int = 0) -> dict[str, Any]:
    fighters = [{"name": name, "body": "hunter", "start": {"at": [0, y]}} for name, y in (("Ada", -2), ("Bo", 2))]
    return {"frames": [1, round(seconds * FPS)], "fps": FPS, "seed": seed, "fighters": fighters}


def battle(extras: int, seconds: float, seed: int = 0, front: float = 20.0) -> dict[str, Any]:
    """Two crowds of hunters round a duel. Their areas begin `front` metres from it, and are as wide as they need."""
    half = max(extras // 2 * _WIDTH_EACH / 2, 3.0)
    crowds = [
        {
            "name": name,
            "body": "hunter",
            "count": extras // 2,
            "area": [[-half, side * front], [half, side * (front + _DEPTH)]],
            "avoid": [{"at": [0, 0], "radius": AVOIDED}],
        }
        for name, side in (("Red", 1), ("Blue", -1))
    ]
    return duel(seconds, seed) | {"crowds": crowds}


def melee(count: int, seconds: float) -> dict[str, Any]:
    """Named hunters in two teams, which is all that a checkout without crowds can play."""
    fighters = [{"name": f"Hunter {n}", "body": "hunter", "team": n % 2} for n in range(count)]
    return {"frames": [1, round(seconds * FPS)], "fps": FPS, "fighters": fighters}
