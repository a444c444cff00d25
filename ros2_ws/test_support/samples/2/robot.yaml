format: 2
name: heron
based_on: go2
thigh_length: 0.19
calf_length: 0.25
