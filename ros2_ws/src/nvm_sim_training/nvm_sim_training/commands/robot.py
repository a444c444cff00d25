"""`nvm robot`."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from tyro.conf import Positional

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result
from nvm_perception.files.runs import keep_copy


def _yaml(values: dict[str, Any]) -> str:
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.representer.sort_base_mapping_type_on_output, writer.width = False, 100
    writer.dump(values, text)
    return text.getvalue()


def _in_their_terms(joint: dict[str, Any]) -> str:
    offset = f" {joint['offset']:+g}" if joint["offset"] else ""
    return f"{'-' * (joint['sign'] < 0)}{' '.join(joint['name'].split())}{offset}"


@dataclass(frozen=True, kw_only=True)
class DescribeRobot(Command):
    """Turn a URDF or an MJCF into a robot's description, for --robot."""

    file: Positional[Path]
    """A robot with four legs of three joints. Its meshes are not needed."""
    out: Path | None = None
    """The description (.yaml). By default, the robot's name."""
    name: str | None = None
    """Policies are matched to robots by name. By default, the model's."""

    def run(self) -> Result:
        if self.out and self.out.suffix.lower() not in (".yaml", ".yml"):
            raise InputError("--out must end in .yaml")
        from nvm_control.robot.spec import ROBOTS
        from nvm_sim_training.importing.robots.description import describe

        if self.name in ROBOTS:
            raise InputError(f"{self.name!r} is a shipped robot: give another --name")
        try:
            found = describe(self.file, self.name)
        except InputError as error:
            named = str(error).startswith(str(self.file))
            raise InputError(str(error) if named else f"{self.file}: {error}") from None
        robot, source = found.robot, f"the {found.kin}'s" if found.kin else "estimates"
        angles = "".join(f"#   {ours} = {_in_their_terms(j)}\n" for ours, j in found.joints.items())
        out = self.out or Path(f"{robot.name}.yaml")
        out.parent.mkdir(parents=True, exist_ok=True)
        keep_copy(out)
        out.write_text(
            f"# SI units; x forward, y left, z up. Our angles, from the model's:\n{angles}"
            f"{_yaml(found.stated)}\n# The model does not state these. They are {source}: "
            f"check them.\n{_yaml(found.assumed)}",
            encoding="utf-8",
        )
        return {
            "name": robot.name,
            "mass": round(robot.mass, 3),
            "thigh_length": robot.thigh_length,
            "calf_length": robot.calf_length,
            "legs_of": found.kin,
            "joints": found.joints,
            "assumed": list(found.assumed),
            "out": str(out),
        }

    def describe(self, result: Result) -> str:
        out, kin = result["out"], result["legs_of"]
        changed = sum(j["sign"] < 0 or j["offset"] != 0 for j in result["joints"].values())
        lines = [
            f"{result['name']}: {result['mass']:.1f} kg, with thighs of "
            f"{result['thigh_length']:g} m and calves of {result['calf_length']:g} m.",
            f"{changed} joints differ from ours in sign or zero: the file lists them.",
            f"The model does not state, so check: {', '.join(result['assumed'])}.",
            f"It has the {kin}'s legs, and may try its policy: nvm evaluate --robot {out}"
            if kin
            else f"It needs a policy of its own: nvm train teacher --robot {out} --out RUN",
            f"Wrote {out}",
        ]
        return "\n".join(line for line in lines if not line.startswith("0 joints"))
