extends SceneTree
## Plays imported files frame by frame, as a game would. Arguments: the result's file, then pairs of a file and its fps.
## A file whose name begins with "grip" also has its skins listed, with the matrices that deform them on each frame.


func _initialize() -> void:
	await process_frame
	var arguments := OS.get_cmdline_user_args()
	var results := {}
	for index in range(1, arguments.size(), 2):
		var file := arguments[index]
		results[file] = _play(load("res://" + file).instantiate(), float(arguments[index + 1]), file.get_file().begins_with("grip"))
	FileAccess.open(arguments[0], FileAccess.WRITE).store_string(JSON.stringify(results))
	quit()


func _play(scene: Node, fps: float, with_skins: bool) -> Dictionary:
	root.add_child(scene)
	var played := {"joints": {}, "events": [], "cameras": [], "parents": {}, "skins": []}
	var meshes := scene.find_children("*", "MeshInstance3D").filter(func(each): return with_skins and each.skin)
	for mesh: MeshInstance3D in meshes:
		played["skins"].append(_skin_of(mesh))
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
				var parent := skeleton.get_bone_parent(bone)
				played["parents"][skeleton.get_bone_name(bone)] = skeleton.get_bone_name(parent) if parent >= 0 else ""
		for index in meshes.size():
			played["skins"][index]["moves"].append(_moves_of(meshes[index]))
	scene.free()
	return played


func _skin_of(mesh: MeshInstance3D) -> Dictionary:
	var skin := {"points": [], "triangles": [], "binds": [], "weights": [], "moves": []}
	skin["bones"] = range(mesh.skin.get_bind_count()).map(mesh.skin.get_bind_name)
	for surface in mesh.mesh.get_surface_count():
		var arrays := mesh.mesh.surface_get_arrays(surface)
		var before: int = skin["points"].size() / 3
		skin["triangles"] += Array(arrays[Mesh.ARRAY_INDEX]).map(func(corner): return corner + before)
		skin["binds"] += Array(arrays[Mesh.ARRAY_BONES])
		skin["weights"] += Array(arrays[Mesh.ARRAY_WEIGHTS])
		for point: Vector3 in arrays[Mesh.ARRAY_VERTEX]:
			skin["points"].append_array([point.x, point.y, point.z])
	return skin


func _moves_of(mesh: MeshInstance3D) -> Array:
	var skeleton: Skeleton3D = mesh.get_node(mesh.skeleton)
	var moves := []
	for bind in mesh.skin.get_bind_count():
		var pose := skeleton.get_bone_global_pose(skeleton.find_bone(mesh.skin.get_bind_name(bind)))
		var move := skeleton.global_transform * pose * mesh.skin.get_bind_pose(bind)
		for column in [move.basis.x, move.basis.y, move.basis.z, move.origin]:
			moves.append_array([column.x, column.y, column.z])
	return moves
