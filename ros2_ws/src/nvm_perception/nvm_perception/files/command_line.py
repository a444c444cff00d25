"""What `nvm` and `attention-nav` share: subcommands, `--json`, and errors without tracebacks."""

import inspect
import json
import os
import re
import signal
import sys
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from importlib.metadata import entry_points
from typing import Any, ClassVar

import tyro
from rich.console import Console
from rich.progress import Progress

from nvm_perception.errors import InputError, printable
from nvm_perception.files.runs import on_stop_signals
from nvm_perception.files.user_files import home_path

Result = dict[str, Any]

_LINE_INTERVAL = 10.0  # s between lines of progress in a log or a pipe.
# The extra that brings each optional library.
_EXTRAS = {
    **dict.fromkeys(("mujoco", "numba", "scipy", "pypcd4"), "sim"),
    **dict.fromkeys(("rclpy", "sensor_msgs", "nav_msgs", "geometry_msgs", "std_msgs"), "demo"),
    **dict.fromkeys(("torch", "pydantic", "onnx", "cma", "tensorboard"), "train"),
    "ray": "cluster",
    "vizdoom": "doom",
}


@dataclass(frozen=True, kw_only=True)
class Command(ABC):
    """A subcommand's fields are its flags. It imports anything heavy in `run`."""

    # Other commands, by a word that follows this one's name.
    subcommands: ClassVar[Mapping[str, type["Command"]]] = {}

    json: bool = False
    """Print one JSON object on standard output, and all else on standard error."""

    @abstractmethod
    def run(self) -> Result | Iterator[Result]:
        """A long command yields its result so far. The last is printed, however the run ends."""

    @abstractmethod
    def describe(self, result: Result) -> str:
        """The result, for a person."""

    def exit_status(self, result: Result) -> int:
        return 0


def check_range(flag: str, value: float | None, lowest: float, highest: float) -> None:
    if value is not None and not lowest <= value <= highest:
        raise InputError(f"{flag} is {value}, and must be from {lowest:.10g} to {highest:.10g}")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share that is done: a bar on a terminal, or else lines."""
    console, started = Console(stderr=True), time.monotonic()
    done, next_line = 0.0, started + _LINE_INTERVAL

    def say(state: str) -> None:
        spent = timedelta(seconds=round(time.monotonic() - started))
        print(f"{label}: {state}{done:.0%} after {spent}", file=sys.stderr)

    def advance(share: float) -> None:
        nonlocal done, next_line
        progress.update(bar, completed=(done := min(share, 1.0)))
        if not console.is_terminal and time.monotonic() >= next_line:
            next_line = time.monotonic() + _LINE_INTERVAL
            say("")

    try:
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task(label, total=1)
            yield advance
    except KeyboardInterrupt:
        say("stopped at ")
        raise


@contextmanager
def _output_on_stderr() -> Iterator[None]:
    """At the level of the descriptor, so that it holds for libraries and child processes too."""
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)


def _usage(program: str, commands: Mapping[str, type[Command]]) -> str:
    summaries = {name: inspect.cleandoc(kind.__doc__ or "") for name, kind in commands.items()}
    width = max(map(len, summaries), default=0) + 2
    lines = [f"  {name:<{width}}{text.splitlines()[0]}" for name, text in sorted(summaries.items())]
    return "\n".join([f"usage: {program} COMMAND [--help]", "", *lines])


def _with_home(argument: str) -> str:
    """A shell leaves the `~` in `--out=~/run`, and in quotes."""
    found = re.fullmatch(r"(--[\w.-]+=|)(~.*)", argument)
    return f"{found[1]}{home_path(found[2])}" if found else argument


def _interrupt() -> None:
    # A signal in a numba function is handled while numba builds the result, where an exception
    # crashes the program before any clean-up. So it is sent again.
    if any(frame.f_code.co_name == "_numba_unpickle" for frame, _ in traceback.walk_stack(None)):
        threading.Timer(0.001, signal.raise_signal, [signal.SIGTERM]).start()
    else:
        raise KeyboardInterrupt


def _last_result(command: Command, name: str) -> tuple[Result | None, str | int | None]:
    """And if the command was cut short, what to exit with."""
    result = None
    try:
        with _output_on_stderr():
            outcome = command.run()
            for so_far in [outcome] if isinstance(outcome, dict) else outcome:
                result = so_far
    except KeyboardInterrupt:
        return result, 130
    except InputError as error:
        return result, f"error: {error}"
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        return result, printable(f"error: {cause}")
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        advice = f"run `make setup`, or install this project's extra `{_EXTRAS[error.name]}`"
        return result, f"error: `{name}` needs {error.name}: {advice}"
    return result, None


def run_command(program: str, group: str) -> None:
    """A program's `main`. Its subcommands are the entry points of `group`."""
    commands = {entry.name: entry.load() for entry in entry_points(group=group)}
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help"):
        print(_usage(program, commands))
        return
    if name not in commands:
        sys.exit(f"error: there is no command {name!r}\n{_usage(program, commands)}")
    kind = commands[name]
    if arguments and arguments[0] in kind.subcommands:
        name, kind = f"{name} {arguments[0]}", kind.subcommands[arguments.pop(0)]
    arguments = [_with_home(argument) for argument in arguments]
    style = (tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)
    command = tyro.cli(kind, prog=f"{program} {name}", args=arguments, config=style)
    on_stop_signals(_interrupt)  # So that clean-ups run.
    result, failure = _last_result(command, f"{program} {name}")
    if result is not None:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # As into `head`: it ends, with no traceback.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        if command.json:
            print(json.dumps(result | {"unfinished": True} if failure else result))
        else:
            print("Cut short. This is what had finished:\n" * bool(failure), end="")
            print(printable(command.describe(result)), flush=True)
    sys.exit(failure or command.exit_status(result or {}))
