format: 1
robots: 8
steps: 192
hidden: [4]
commands: {halts: 0, walk_seconds: [3, 4]}
rewards: {style: 0.5, sideways: -0.5}
