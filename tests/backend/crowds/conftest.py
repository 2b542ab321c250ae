import pytest

from marionette_fights.backend.world.terrain.blocks import built_of

AVOID = [{"at": [6, 0], "radius": 2}]


@pytest.fixture(scope="session")
def skirmish_fields():
    """Two named fighters, and two crowds with a wall between them."""
    crowd = {"body": "hunter", "count": 8, "avoid": AVOID}
    outfits = [{"shield": True}, {"weapon": {"kind": "spear"}}]
    return {
        "frames": [1, 330],
        "fighters": [
            {"name": "Ada", "body": "hunter", "start": {"at": [6, -1]}, "actions": [{"frame": 1, "action": "idle"}]},
            {"name": "Bo", "body": "hunter", "start": {"at": [6, 1]}, "actions": [{"frame": 1, "action": "idle"}]},
        ],
        "crowds": [
            {**crowd, "name": "Red", "area": [[-6, 3], [2, 7]], "outfits": outfits},
            {**crowd, "name": "Blue", "area": [[-6, -7], [2, -3]]},
        ],
    }


@pytest.fixture(scope="session")
def walled():
    return built_of([((-14, -14, -0.3), (14, 14, 0)), ((-4, -0.15, 0), (-1, 0.15, 2.5))])


@pytest.fixture(scope="session")
def skirmish(play, skirmish_fields, walled):
    return play(walled, **skirmish_fields)
