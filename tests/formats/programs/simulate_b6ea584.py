from pathlib import Path

from marionette_fights.backend.devices import pick_device
from marionette_fights.backend.dynamics.networks import Dynamics
from marionette_fights.backend.dynamics.simulate import simulate
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.world.choreography_file import parse_choreography
from marionette_fights.backend.world.report import build_report
from marionette_fights.backend.world.take import save_take
from marionette_fights.backend.world.terrain import Terrain

fight = parse_choreography({"frames": [1, 120], "monster": {"actions": [{"frame": 10, "action": "roar"}]}})
take = simulate(Dynamics.load(load_pack(), pick_device()), fight, Terrain.flat())
print(build_report(take).problems)
save_take(take, Path("take.npz"))
