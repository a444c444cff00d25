"""A replay's report, as JSON and as one self-contained page."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nvm_perception.errors import InputError
from nvm_perception.files.runs import keep_copy

_PAGE = Path(__file__).parent / "page"
_FILES = ("latents.npy", "targets.npy", "terrain.png", "report.html", "report.json")


def _earlier_report(out: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        report = json.loads((out / "report.json").read_bytes())
        if isinstance(report, dict) and {"format", "latents", "findings"} <= report.keys():
            return report
    return {}


def _check_apart(out: Path, bag: Path) -> None:
    if (bag.parent / "metadata.yaml").exists() and not bag.is_dir():
        bag = bag.parent
    if out.is_relative_to(bag):
        raise InputError("--out lies in the bag, and a replay never writes there")
    if any(bag.is_relative_to(out / name) for name in _FILES):
        raise InputError("the report would take the place of the bag: choose another --out")


@contextmanager
def report_folder(out: Path, bag: Path, write_bag: bool) -> Iterator[Path]:
    """A folder to write in. Its files take the place of an earlier report once all are whole."""
    _check_apart(out.resolve(), bag.resolve())
    earlier, memory_bag = _earlier_report(out), out / "bag"
    is_input = bag.resolve().is_relative_to(memory_bag.resolve())
    ours = earlier.get("wrote_bag") and memory_bag.is_dir() and not is_input
    if write_bag and memory_bag.exists() and not ours:
        raise InputError(f"{memory_bag} exists already, and a bag is never overwritten")
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise InputError(f"--out must be a folder, and {nearest} is a file")
    with TemporaryDirectory(prefix=".partial-", dir=nearest) as partial:
        yield Path(partial)
        out.mkdir(parents=True, exist_ok=True)
        for name in reversed(_FILES):  # report.json goes first and comes last: it marks a whole.
            if not earlier:
                keep_copy(out / name)
            (out / name).unlink(missing_ok=True)
        if ours:
            shutil.rmtree(memory_bag)
        for name in ("bag", *_FILES):
            if Path(partial, name).exists():
                Path(partial, name).replace(out / name)


def write_report(report: dict[str, Any], out: Path) -> None:
    text = json.dumps(report, allow_nan=False)
    (out / "report.json").write_text(text, encoding="utf-8")
    page = (_PAGE / "report.html").read_text(encoding="utf-8")
    scripts = [(_PAGE / name).read_text(encoding="utf-8") for name in ("drawing.js", "report.js")]
    page = page.replace("/*SCRIPT*/", "\n".join(scripts))
    # With no "<" left, no name from the bag can close the element that holds the data.
    page = page.replace("/*DATA*/", text.replace("<", "\\u003c"))
    (out / "report.html").write_text(page, encoding="utf-8")
