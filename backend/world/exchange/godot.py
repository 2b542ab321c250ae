"""What Godot needs beside a file to play it as it was approved, and to fire its events.

By default Godot resamples animations at 30 fps and thins their keys, which makes planted feet slide.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .export_options import GLTF
from .gltf import read_gltf, write_gltf

IMPORT_SCRIPT, EVENTS_SCRIPT = "marionette_import.gd", "marionette_events.gd"
_PLAYER, _OPTIMIZER = "PATH:AnimationPlayer", "optimizer/enabled"
_NEW_SETTINGS = '[remap]\n\nimporter="scene"\nimporter_version=1\ntype="PackedScene"\n\n[params]\n\n'

# Neither script ever holds a user's text: events reach them as JSON, inside the glTF.
_EVENTS_SOURCE = """\
extends Node
## Sends out a clip's events as it plays. Marionette Fights writes this file again with each export.

signal fired(event: Dictionary)


func marionette_event(event: Dictionary) -> void:
	fired.emit(event)
"""
_IMPORT_SOURCE = """\
@tool
extends EditorScenePostImport
## Turns a clip's events into method tracks. Marionette Fights writes this file again with each export.

const EARLY := 0.00005 # seconds, so that rounding never holds an event back until the next frame
const GLB_JSON_LENGTH_AT := 12 # bytes
const GLB_JSON_AT := 20


func _post_import(scene: Node) -> Object:
	var events := _read_events(get_source_file())
	var players := scene.find_children("*", "AnimationPlayer")
	if events.is_empty() or players.is_empty():
		return scene
	var receiver := Node.new()
	receiver.name = "MarionetteEvents"
	receiver.set_script(load(get_script().resource_path.get_base_dir().path_join("marionette_events.gd")))
	scene.add_child(receiver)
	receiver.owner = scene
	var player: AnimationPlayer = players[0]
	for clip in player.get_animation_list():
		if clip != "RESET":
			_add_events(player.get_animation(clip), scene.get_path_to(receiver), events)
			_add_cuts(player.get_animation(clip), scene, events)
	return scene


func _read_events(path: String) -> Array:
	var data := FileAccess.get_file_as_bytes(path)
	if path.get_extension().to_lower() == "glb":
		data = data.slice(GLB_JSON_AT, GLB_JSON_AT + data.decode_u32(GLB_JSON_LENGTH_AT))
	var gltf: Dictionary = JSON.parse_string(data.get_string_from_utf8())
	return gltf["asset"].get("extras", {}).get("marionette_events", [])


func _add_events(animation: Animation, receiver: NodePath, events: Array) -> void:
	# A track holds one key at a time, so events that coincide go on further tracks.
	var tracks: Array[int] = []
	var previous := -1.0
	var coinciding := 0
	for event in events:
		coinciding = coinciding + 1 if event["time"] - previous < 0.001 else 0
		previous = event["time"]
		if coinciding == tracks.size():
			tracks.append(animation.add_track(Animation.TYPE_METHOD))
			animation.track_set_path(tracks[-1], receiver)
		var key := {"method": &"marionette_event", "args": [event]}
		animation.track_insert_key(tracks[coinciding], _time_of(event, animation), key)


func _add_cuts(animation: Animation, scene: Node, events: Array) -> void:
	var cuts := events.filter(func(event): return event["type"] == "cut")
	if cuts.is_empty():
		return
	for camera in scene.find_children("*", "Camera3D"):
		var track := animation.add_track(Animation.TYPE_VALUE)
		animation.track_set_path(track, NodePath("%s:current" % scene.get_path_to(camera)))
		animation.value_track_set_update_mode(track, Animation.UPDATE_DISCRETE)
		for cut in cuts:
			var shown: bool = camera.get_meta("extras", {}).get("marionette_camera", "") == cut["camera"]
			animation.track_insert_key(track, _time_of(cut, animation), shown)


func _time_of(event: Dictionary, animation: Animation) -> float:
	return clampf(event["time"] - EARLY, 0.0, animation.length)
"""


def prepare(
    file: Path, destination: Path, fps: float, events: list[dict[str, Any]], warn: Callable[[str], None]
) -> None:
    """Writes beside `file`, which is on its way to the folder `destination`."""
    suffix = file.suffix.lower()
    if suffix not in GLTF:
        warn("Godot gets its events only from glTF; export as .glb")
        if suffix != ".fbx":
            return
    else:
        gltf = read_gltf(file)
        gltf.fields["asset"].setdefault("extras", {})["marionette_events"] = events
        for node in (node for node in gltf.fields.get("nodes", ()) if "camera" in node):
            node.setdefault("extras", {})["marionette_camera"] = node["name"]  # Godot changes some names
        write_gltf(file, gltf)
        read_gltf(file)
        for name, source in ((IMPORT_SCRIPT, _IMPORT_SOURCE), (EVENTS_SCRIPT, _EVENTS_SOURCE)):
            file.with_name(name).write_text(source, encoding="utf-8", newline="\n")
    old = destination / f"{file.name}.import"
    text = old.read_text(encoding="utf-8", errors="surrogateescape") if old.is_file() else ""
    text = import_settings(text, fps, suffix in GLTF, lambda message: warn(f"{old.name} {message}"))
    file.with_name(old.name).write_text(text, encoding="utf-8", errors="surrogateescape", newline="\n")


def import_settings(old: str, fps: float, with_script: bool, warn: Callable[[str], None]) -> str:
    """The text of a .import file. All else in the `old` one stays: scenes refer to the file by the id that is in it."""
    text = old if _find(old, "importer") and "[params]" in old else _NEW_SETTINGS
    text = _with_line(text, "animation/fps", f"{fps:.9g}")
    script = _find(text, "import_script/path")
    if with_script and (not script or script[1] == '""'):
        text = _with_line(text, "import_script/path", f'"{IMPORT_SCRIPT}"')
    elif with_script and script and IMPORT_SCRIPT not in script[1] and "uid://" not in script[1]:
        warn(f"keeps your import script, so the clip has no events unless that extends {IMPORT_SCRIPT}")
    return _without_optimizer(text if _find(text, "_subresources") else _with_line(text, "_subresources", "{}"), warn)


def _without_optimizer(text: str, warn: Callable[[str], None]) -> str:
    found = _find(text, "_subresources")
    assert found
    if f'"{_OPTIMIZER}": false' in text:
        return text
    try:
        settings, end = json.JSONDecoder().raw_decode(text, found.start(1))
        settings.setdefault("nodes", {}).setdefault(_PLAYER, {})[_OPTIMIZER] = False
    except (ValueError, AttributeError):  # Godot's own types, such as Vector3(...), are no JSON
        warn("has settings of your own; switch the AnimationPlayer's Optimizer off in Godot's Advanced Import Settings")
        return text
    return text[: found.start(1)] + json.dumps(settings, indent=0, ensure_ascii=False) + text[end:]


def _find(text: str, key: str) -> re.Match[str] | None:
    return re.search(f"^{re.escape(key)}=(.*)$", text, re.MULTILINE)


def _with_line(text: str, key: str, value: str) -> str:
    """A new key goes at the end, since `[params]` is the last section."""
    if found := _find(text, key):
        return text[: found.start(1)] + value + text[found.end(1) :]
    return text + "\n" * (not text.endswith("\n")) + f"{key}={value}\n"
