# Nav2 (Jazzy) for the A1 and the Go2, with no map: goals are given in `odom`. docs/nav2.md explains it.
# It has run with Nav2 1.3.13, against the emulator.

bt_navigator:
  ros__parameters:
    global_frame: odom
    robot_base_frame: base_link
    odom_topic: odom
    # ms. With Nav2's own 20, a goal fails whenever the robot's nodes keep a server waiting.
    default_server_timeout: 1000

controller_server:
  ros__parameters:
    controller_frequency: 10.0
    odom_topic: odom
    progress_checker_plugins: [progress]
    goal_checker_plugins: [goal]
    controller_plugins: [FollowPath]
    progress:
      plugin: nav2_controller::SimpleProgressChecker
      required_movement_radius: 0.3
      movement_time_allowance: 15.0  # The guard creeps up to a way down.
    goal:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 0.25
      yaw_goal_tolerance: 0.25
    # This controller faces the way it goes, and the camera looks only ahead.
    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 0.4
      lookahead_dist: 0.6
      min_approach_linear_velocity: 0.1
      regulated_linear_scaling_min_speed: 0.15
      use_rotate_to_heading: true
      rotate_to_heading_angular_vel: 0.6
      max_angular_accel: 4.0
      allow_reversing: false
      inflation_cost_scaling_factor: 3.0

planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_navfn_planner::NavfnPlanner
      allow_unknown: true

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      update_frequency: 5.0
      publish_frequency: 2.0
      rolling_window: true
      width: 4
      height: 4
      resolution: 0.05
      footprint: "[[0.35, 0.17], [0.35, -0.17], [-0.37, -0.17], [-0.37, 0.17]]"
      plugins: [hazards, inflation]
      hazards:
        plugin: nav2_costmap_2d::ObstacleLayer
        # Both pairs of heights are measured in `odom`, where the robot may be on any storey.
        min_obstacle_height: -1000.0
        max_obstacle_height: 1000.0
        observation_sources: scan
        scan:
          topic: /scan
          data_type: LaserScan
          min_obstacle_height: -1000.0
          max_obstacle_height: 1000.0
          marking: true
          clearing: true
          inf_is_valid: true
          # The scan reaches 1.75 m, and nothing farther may be cleared.
          obstacle_max_range: 1.7
          raytrace_max_range: 1.75
      inflation:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.6
        cost_scaling_factor: 3.0

global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      update_frequency: 2.0
      publish_frequency: 1.0
      rolling_window: true
      # A goal must lie in this window, so within 50 m along each axis of `odom`.
      width: 100
      height: 100
      resolution: 0.1
      footprint: "[[0.35, 0.17], [0.35, -0.17], [-0.37, -0.17], [-0.37, 0.17]]"
      plugins: [hazards, inflation]
      hazards:
        plugin: nav2_costmap_2d::ObstacleLayer
        min_obstacle_height: -1000.0
        max_obstacle_height: 1000.0
        observation_sources: scan
        scan:
          topic: /scan
          data_type: LaserScan
          min_obstacle_height: -1000.0
          max_obstacle_height: 1000.0
          marking: true
          clearing: true
          inf_is_valid: true
          obstacle_max_range: 1.7
          raytrace_max_range: 1.75
      inflation:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.6
        cost_scaling_factor: 3.0

behavior_server:
  ros__parameters:
    local_frame: odom
    global_frame: odom
    robot_base_frame: base_link
    max_rotational_vel: 0.6
    min_rotational_vel: 0.2
    rotational_acc_lim: 4.0

# Forward, leftward and turn: the policy's own limits and ramps.
velocity_smoother:
  ros__parameters:
    max_velocity: [1.0, 0.3, 1.0]
    min_velocity: [-0.3, -0.3, -1.0]
    max_accel: [1.5, 1.5, 4.0]
    max_decel: [-1.5, -1.5, -4.0]

collision_monitor:
  ros__parameters:
    base_frame_id: base_link
    odom_frame_id: odom
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    polygons: [approach]
    approach:
      type: polygon
      action_type: approach
      footprint_topic: local_costmap/published_footprint
      time_before_collision: 0.6
    observation_sources: [scan]
    scan:
      type: scan
      topic: scan

# Nav2's launch file starts this server, which refuses to start without a kind of dock.
docking_server:
  ros__parameters:
    dock_plugins: [unused]
    unused:
      plugin: opennav_docking::SimpleChargingDock
