"""Build a course from parts, and score the shipped policy on it."""

from nvm_sim_training.api import Trial, block, course_of, evaluate, moved, stairs

WIDTH = (-1.5, 1.5)
floor = block(x=(-2, 6), y=WIDTH, z=(-0.1, 0))
flight = moved(stairs(steps=3, rise=0.1, tread=0.35, y=WIDTH, landing=2), x=1)
porch = course_of("porch", [floor, flight], finish_x=2.5)

if __name__ == "__main__":  # The episodes run in new processes, which import this file.
    score = evaluate(Trial(), episodes=4, courses=[porch])["porch"]
    print(f"traversing {score.traversing} success {score.success}")
