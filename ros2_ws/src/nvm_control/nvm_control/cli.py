"""`nvm`: the subcommands of whichever packages are installed."""

import os

from nvm_perception.files.command_line import run_command
from nvm_perception.files.threads import ONE_THREAD


def main() -> None:
    os.environ.update(ONE_THREAD | os.environ)
    run_command("nvm", "nvm.commands")


if __name__ == "__main__":
    main()
