"""The parts `crowds` and `gpu`, on the smallest samples. With the CPU as its device, `gpu` runs the code of a card."""

import json

from marionette_fights.backend.benchmark.crowds import conduct, costs
from marionette_fights.backend.world.terrain.terrain import Terrain


def test_both_parts_run_and_make_their_sections(marionette, monkeypatch, tmp_path):
    timed = {"simulating": 2.0, "reporting": 1.0, "megabytes": 5.0}
    monkeypatch.setattr(costs, "_timed", lambda *_, **__: timed)  # each is a process of its own, which takes long
    monkeypatch.setattr(conduct, "village", Terrain.flat)
    status, printed, errors = marionette("bench", "--quick", "--json", "--only=crowds", "--only=gpu", "--device=cpu")
    assert status == 0, errors
    figures = json.loads(printed)
    gpu, behaviour = figures["gpu"], figures["crowds"]["conduct"]
    assert not gpu["failures"] and not gpu["is_card"] and 0 < gpu["crowds"]["torch_difference"] < 1e-3
    assert gpu["pair"]["difference"] == gpu["training"]["difference"] == gpu["painter"]["difference"] == 0
    assert behaviour["moved_by_edit"] == 0 and 0 < behaviour["grounds"]["Hills"]["slide"] < 0.03
    (tmp_path / "figures.json").write_text(printed)
    page = marionette("bench", "--from", tmp_path / "figures.json", "--markdown")[1]
    assert "### Crowds" in page and "has not run on a GPU" in page
