import bpy
import pytest


@pytest.fixture
def preferences(addon):
    chosen = bpy.context.preferences.addons[addon.package].preferences
    yield chosen
    chosen.address = chosen.token = chosen.certificate = ""
    chosen.device, chosen.card = "AUTO", 0
    bpy.context.preferences.system.use_online_access = False
