"""`attention-nav bench`."""

from dataclasses import dataclass

from nvm_perception.files.command_line import Command, Result


@dataclass(frozen=True, kw_only=True)
class Bench(Command):
    """Time the compiled agent against plain PyTorch, and the node on 640x480 depth."""

    def run(self) -> Result:
        from attention_nav.benchmarks import node_frame_ms, steps_per_second

        rates = steps_per_second()
        return {
            "steps_per_second": {name: round(rate) for name, rate in rates.items()},
            "ratio": round(rates["compiled"] / rates["plain_torch"], 1),
            "node_frame_ms": round(node_frame_ms(), 1),
        }

    def describe(self, result: Result) -> str:
        ours, plain = result["steps_per_second"].values()
        return (
            f"{ours:,} steps/s against {plain:,} in plain PyTorch: {result['ratio']} times.\n"
            f"The node takes {result['node_frame_ms']} ms a frame, at the 99th percentile."
        )
