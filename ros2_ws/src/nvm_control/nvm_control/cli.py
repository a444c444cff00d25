"""`nvm`: the subcommands of whichever packages are installed."""

import os

from nvm_perception.files.command_line import run_command


def main() -> None:
    # Before NumPy loads. Our matrices are small, and idle threads would spin beside the nodes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run_command("nvm", "nvm.commands")


if __name__ == "__main__":
    main()
