"""The paper's exact network, and the four baselines that it is compared with."""
