"""`nvm env`."""

import os
import shlex
from dataclasses import dataclass

from tyro.conf import Positional

from nvm_perception.files.command_line import Command, Result
from nvm_perception.ros.discovery import discovery_variables


@dataclass(frozen=True, kw_only=True)
class Env(Command):
    """Give other ROS programs our nodes' network bounds: eval "$(nvm env)"."""

    discovery: Positional[str] = ""
    """localhost, an interface, or subnet. By default NVM_DISCOVERY, or else localhost."""

    def run(self) -> Result:
        return discovery_variables(self.discovery or os.getenv("NVM_DISCOVERY") or "localhost")

    def describe(self, result: Result) -> str:
        return "\n".join(f"export {name}={shlex.quote(value)}" for name, value in result.items())
