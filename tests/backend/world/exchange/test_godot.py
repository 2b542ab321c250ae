"""Exporting again keeps what Godot and the user have put in a .import file."""

from marionette_fights.backend.world.exchange.godot import import_settings

IMPORTED = """[remap]

importer="scene"
uid="uid://8f4vxmb8hfvp"

[params]

nodes/root_scale=2.0
animation/fps=30
import_script/path="SCRIPT"
_subresources=OWN
gltf/naming_version=2
"""


def again(script, own):
    warnings = []
    old = IMPORTED.replace("SCRIPT", script).replace("OWN", own)
    return import_settings(old, 24000 / 1001, True, warnings.append), warnings


def test_only_our_three_settings_change():
    text, warnings = again("", '{\n"materials": {\n"Peau é": {\n"use_external/enabled": true\n}\n}\n}')
    kept = ('uid="uid://8f4vxmb8hfvp"', "root_scale=2.0", '"Peau é": {', "}\ngltf/naming_version=2\n")
    ours = ("animation/fps=23.976024\n", 'path="marionette_import.gd"', '"optimizer/enabled": false')
    assert all(text.count(each) == 1 for each in kept + ours) and warnings == []
    assert import_settings(text, 24000 / 1001, True, warnings.append) == text


def test_settings_that_cannot_be_merged_stay_and_the_user_is_told():
    own = '{\n"nodes": {\n"PATH:Box": {\n"primitive/size": Vector3(1, 2, 3)\n}\n}\n}'
    text, (script, optimizer) = again("res://mine.gd", own)
    assert own in text and 'path="res://mine.gd"' in text and "import script" in script and "Optimizer" in optimizer
