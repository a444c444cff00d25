"""What teachers and students look at, and the students' memories and odometry."""
