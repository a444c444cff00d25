format: 1
robots: 4
steps: 160
frames: 3
handover_steps: 100
volume: {depth: 3, side: 4}
cloning_updates: {count: 1, batch: 2, replay: 50}
odometry_updates: {count: 1, batch: 2, replay: 50}
