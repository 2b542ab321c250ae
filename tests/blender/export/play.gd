extends SceneTree
## Plays imported files frame by frame, as a game would. Arguments: the result's file, then pairs of a file and its fps.


func _initialize() -> void:
	await process_frame
	var arguments := OS.get_cmdline_user_args()
	var results := {}
	for index in range(1, arguments.size(), 2):
		results[arguments[index]] = _play(load("res://" + arguments[index]).instantiate(), float(arguments[index + 1]))
	FileAccess.open(arguments[0], FileAccess.WRITE).store_string(JSON.stringify(results))
	quit()


func _play(scene: Node, fps: float) -> Dictionary:
	root.add_child(scene)
	var played := {"joints": {}, "events": [], "cameras": []}
	var player: AnimationPlayer = scene.get_node("AnimationPlayer")
	player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	player.callback_mode_method = AnimationMixer.ANIMATION_CALLBACK_MODE_METHOD_IMMEDIATE
	var now := [0]
	if scene.has_node("MarionetteEvents"):
		scene.get_node("MarionetteEvents").fired.connect(func(event): played["events"].append([now[0], event]))
	player.play(player.get_animation_list()[0])
	for row in roundi(player.current_animation_length * fps) + 1:
		now[0] = row
		player.advance(1.0 / fps if row else 0.0)
		var camera := root.get_camera_3d()
		played["cameras"].append(camera.name if camera else "")
		for skeleton: Skeleton3D in scene.find_children("*", "Skeleton3D"):
			for bone in skeleton.get_bone_count():
				var at := skeleton.global_transform * skeleton.get_bone_global_pose(bone).origin
				played["joints"].get_or_add(skeleton.get_bone_name(bone), []).append([at.x, at.y, at.z])
	scene.free()
	return played
