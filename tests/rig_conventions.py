"""One human, in the bone names and hierarchies of the common rigging tools. Places are in Blender's axes."""

PLACES = {
    "root": (0, 0, 0),
    "centre": (0, 0, 0.6),
    "hips": (0, 0, 0.98),
    "spine": (0, 0, 1.1),
    "chest": (0, 0, 1.33),
    "neck": (0, 0, 1.5),
    "head": (0, 0, 1.6),
    "top": (0, 0, 1.8),
    "collar": (0.03, 0, 1.45),
    "upper_arm": (0.18, 0, 1.45),
    "upper_arm_half": (0.32, 0.005, 1.45),
    "forearm": (0.46, 0.01, 1.45),
    "forearm_half": (0.59, 0.005, 1.45),
    "hand": (0.72, 0, 1.45),
    "finger": (0.81, -0.02, 1.45),
    "thigh": (0.09, 0, 0.93),
    "thigh_half": (0.09, -0.01, 0.72),
    "shin": (0.09, -0.02, 0.52),
    "foot": (0.09, 0.02, 0.1),
    "toe": (0.09, -0.12, 0.02),
    "pole": (0.09, -0.6, 0.52),
}
# A chain is "parent bone=place bone=place ...". An @ is the side, a ~ a space, and a parent of - is none.
CONVENTIONS = {
    "mixamo": (
        ("Left", "Right"),
        "- m:Hips=hips m:Spine=spine m:Spine2=chest m:Neck=neck m:Head=head m:HeadTop_End=top",
        "m:Spine2 m:@Shoulder=collar m:@Arm=upper_arm m:@ForeArm=forearm m:@Hand=hand m:@HandIndex1=finger",
        "m:Hips m:@UpLeg=thigh m:@Leg=shin m:@Foot=foot m:@ToeBase=toe",
    ),
    "unreal": (
        "lr",
        "- root=root pelvis=hips spine_01=spine spine_03=chest neck_01=neck head=head",
        "root ik_foot_root=root ik_foot_@=foot",
        "root ik_hand_root=root ik_hand_@=hand",
        "spine_03 clavicle_@=collar upperarm_@=upper_arm lowerarm_@=forearm hand_@=hand",
        "upperarm_@ upperarm_twist_01_@=upper_arm_half",
        "pelvis thigh_@=thigh calf_@=shin foot_@=foot ball_@=toe",
    ),
    "character_creator": (
        "LR",
        "- CC_Base_BoneRoot=root CC_Base_Hip=hips CC_Base_Waist=spine CC_Base_Spine02=chest",
        "CC_Base_Spine02 CC_Base_NeckTwist01=neck CC_Base_Head=head",
        "CC_Base_Spine02 CC_Base_@_Clavicle=collar CC_Base_@_Upperarm=upper_arm CC_Base_@_Forearm=forearm",
        "CC_Base_@_Forearm CC_Base_@_Hand=hand",
        "CC_Base_Hip CC_Base_Pelvis=hips",
        "CC_Base_Pelvis CC_Base_@_Thigh=thigh CC_Base_@_Calf=shin CC_Base_@_Foot=foot CC_Base_@_ToeBase=toe",
    ),
    "daz": (
        "lr",
        "- hip=hips abdomenLower=spine chestUpper=chest neckLower=neck head=head",
        "chestUpper @Collar=collar @ShldrBend=upper_arm @ShldrTwist=upper_arm_half @ForearmBend=forearm",
        "@ForearmBend @ForearmTwist=forearm_half @Hand=hand",
        "hip pelvis=hips",
        "pelvis @ThighBend=thigh @ThighTwist=thigh_half @Shin=shin @Foot=foot @Toe=toe",
    ),
    "vroid": (
        "LR",
        "- Root=root J_Bip_C_Hips=hips J_Bip_C_Spine=spine J_Bip_C_Chest=chest J_Bip_C_Neck=neck J_Bip_C_Head=head",
        "J_Bip_C_Chest J_Bip_@_Shoulder=collar J_Bip_@_UpperArm=upper_arm J_Bip_@_LowerArm=forearm J_Bip_@_Hand=hand",
        "J_Bip_C_Hips J_Bip_@_UpperLeg=thigh J_Bip_@_LowerLeg=shin J_Bip_@_Foot=foot J_Bip_@_ToeBase=toe",
    ),
    "mmd": (
        "左右",
        "- 全ての親=root センター=centre 上半身=spine 上半身2=chest 首=neck 頭=head",
        "上半身2 @肩=collar @腕=upper_arm @腕捩=upper_arm_half @ひじ=forearm @手捩=forearm_half @手首=hand",
        "センター 下半身=hips",
        "下半身 @足=thigh @ひざ=shin @足首=foot @つま先=toe",
        "全ての親 @足ＩＫ=foot @つま先ＩＫ=toe",
    ),
    "biped": (
        "LR",
        "- Bip01=hips Bip01~Pelvis=hips Bip01~Spine=spine Bip01~Spine1=chest Bip01~Neck=neck Bip01~Head=head",
        "Bip01 Bip01~Footsteps=root",
        "Bip01~Neck Bip01~@~Clavicle=collar Bip01~@~UpperArm=upper_arm Bip01~@~Forearm=forearm Bip01~@~Hand=hand",
        "Bip01~Spine Bip01~@~Thigh=thigh Bip01~@~Calf=shin Bip01~@~Foot=foot Bip01~@~Toe0=toe",
    ),
    "auto_rig_pro": (
        "lr",
        "- c_traj=root root.x=hips spine_01.x=spine spine_02.x=chest neck.x=neck head.x=head",
        "spine_02.x shoulder.@=collar arm_stretch.@=upper_arm forearm_stretch.@=forearm hand.@=hand",
        "forearm_stretch.@ forearm_twist.@=forearm_half",
        "root.x thigh_stretch.@=thigh leg_stretch.@=shin foot.@=foot toes_01.@=toe",
    ),
    "feet_and_hands_on_ik": (
        "LR",
        "- Bone=root Body=hips Abdomen=spine Torso=chest Neck=neck Head=head",
        "Torso Shoulder.@=collar UpperArm.@=upper_arm LowerArm.@=forearm",
        "Bone HandIK.@=hand Hand.@=hand",
        "Body UpperLeg.@=thigh LowerLeg.@=shin",
        "Bone FootIK.@=foot Foot.@=foot",
        "Bone PoleTarget.@=pole",
    ),
    "nameless": (
        "ab",
        "- b0=root b1=hips b2=spine b3=chest b4=neck b5=head",
        "b3 b6@=collar b7@=upper_arm b8@=forearm b9@=hand b10@=finger",
        "b1 b11@=thigh b12@=shin b13@=foot b14@=toe",
    ),
}
JOINTS = (
    "head",
    *(f"{part}.{side}" for part in ("upper_arm", "forearm", "hand", "thigh", "shin", "foot") for side in "LR"),
)


def bones_of(convention):
    """By name and with parents first: each bone's parent, or None, and its place."""
    (sides, *chains), bones = CONVENTIONS[convention], {}
    for chain in chains:
        for side, sign in zip(sides, (1, -1), strict=True):
            parent, *links = (word.replace("~", " ") for word in chain.replace("@", side).split())
            for name, place in (link.split("=") for link in links):
                x, y, z = PLACES[place]
                bones[name], parent = (None if parent == "-" else parent, (sign * x, y, z)), name
    return bones


def place_of(joint):
    x, y, z = PLACES[joint.partition(".")[0]]
    return (-x if joint.endswith(".R") else x, y, z)
