"""The names by which the nodes, and a recording of them, find each other. All are relative."""

DEPTH_TOPICS = ("camera/depth/image_rect_raw", "camera/camera/depth/image_rect_raw")
COLOUR_TOPICS = ("camera/color/image_raw", "camera/camera/color/image_raw")
FRAMES, FRAME_POSES = "nvm/frames", "nvm/frame_poses"
LATENT, TERRAIN, NEAR_MAP = "nvm/latent", "nvm/terrain", "nvm/near_map"
JOINT_STATES, IMU, ODOM, CMD_VEL = "joint_states", "imu", "odom", "cmd_vel"
MODE, JOINT_TARGETS = "a1/mode", "a1/joint_targets"
POLICY_READY, REMOTE_VEL = "a1/policy_ready", "a1/remote_vel"
CMD_VEL_STAMPED, GUARD, SCAN = "cmd_vel_stamped", "a1/guard", "scan"
LEGS, RECKONED, CORRECTION, HELD = "nvm/legs", "nvm/reckoned", "nvm/correction", "nvm/held"
STANDBY_PATH, KEEP_LEVEL = "a1/standby_path", "a1/keep_level"
MEMORY_LOST, ODOM_ORIGIN, POLICY_CLAIMS = "nvm/memory_lost", "nvm/odom_origin", "nvm/policy_claims"
PLACED_FRAME = "nvm/placed_frame"
ROUND_STATUS, ROUND_POSE, ROUND_PLACES = "nvm/round/status", "nvm/round/pose", "nvm/round/places"
ROUND_TAUGHT, ROUND_WALKED, ROUND_MAP = "nvm/round/taught", "nvm/round/walked", "nvm/round/map"
ROUND_GO, ROUND_STOP, ROUND_BACK = "nvm/round/go", "nvm/round/stop", "nvm/round/back"
ROUND_MARK, ROUND_ACCOUNT = "nvm/round/mark", "nvm/round/account"

GLOBAL_TOPICS = ("clock", "tf", "tf_static")  # ROS puts these at the root.

ODOM_FRAME, TRUNK_FRAME, CAMERA_FRAME = "odom", "trunk", "nvm_camera_optical_frame"
OWN_ODOM_FRAME = "nvm_odom"  # The estimator's on `/tf`, where `odom` is another node's.
RECKONED_FRAME = "nvm_reckoned"  # Of the legs and the IMU alone. It is not on `/tf`.
ROUND_FRAME = "round"  # A round's submaps, laid end to end. It is true only near the robot.
BASE_FRAME = "base_link"  # The trunk, by the name that Nav2 and robot_localization expect.
LEVEL_FRAME = "base_level"  # At the trunk and with its heading, but with z straight up.

# In any other mode the robot may be carried, so it remembers no more than its newest frame.
UPRIGHT_MODES = ("stand", "walk", "halting")


def is_compressed(image_topic: str) -> bool:
    return image_topic.endswith(("/compressedDepth", "/compressed", "/zstd"))


def camera_info_topic(image_topic: str) -> str:
    """The `camera_info` beside an image."""
    parents = image_topic.split("/")[: -2 if is_compressed(image_topic) else -1]
    return "/".join([*parents, "camera_info"])
