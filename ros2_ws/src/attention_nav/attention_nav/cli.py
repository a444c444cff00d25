"""`attention-nav`: the subcommands of whichever packages are installed."""

from nvm_perception.files.command_line import run_command


def main() -> None:
    run_command("attention-nav", "attention_nav.commands")


if __name__ == "__main__":
    main()
