"""What the files that users write have in common: YAML, JSON, and checks that name the cause."""

import json
import math
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML, MappingNode, SequenceNode, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from nvm_perception.errors import InputError

_MAX_YAML_BYTES = _MAX_YAML_VALUES = 100_000
_MAX_FILES = 10_000
# Tabs that do not indent, which YAML allows and the parser does not; and a web page's spaces.
_BLANKS = re.compile(r"^[ \t]+(?=#|$)|^[ \xa0]+|(?<=[:,-])[ \t\xa0]+|(?<=\S)[ \t]+", re.MULTILINE)

Parsed = TypeVar("Parsed")


def home_path(path: str | Path) -> Path:
    """With a leading `~` expanded. Unlike `Path.expanduser`, it leaves `~draft.yaml` alone."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_text(path: Path, max_bytes: int) -> str:
    """UTF-8, or the UTF-16 that Windows writes. Every line ends in a line feed."""
    with home_path(path).open("rb") as file:
        data = file.read(max_bytes + 1)  # A pipe or a device states no size.
    if len(data) > max_bytes:
        size = f"{max_bytes // 10**6} MB" if max_bytes >= 10**6 else f"{max_bytes // 1000} kB"
        raise InputError(f"{path} is over {size}: is it the right file?")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 text at line {line}: save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _values_in(node: Any, counted: dict[int, float]) -> float:
    """How many a YAML node holds with its aliases written out. One that holds itself has no end."""
    if id(node) not in counted:
        counted[id(node)] = math.inf
        children = node.value if isinstance(node, SequenceNode) else []
        if isinstance(node, MappingNode):
            children = [half for pair in node.value for half in pair]
        counted[id(node)] = 1 + sum(_values_in(child, counted) for child in children)
    return counted[id(node)]


def _yaml_fault(error: Exception, text: str) -> str:
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        return " ".join(str(error).split("\n")[0].split())[:200]
    mark = error.problem_mark
    if text[mark.index : mark.index + 1] == "\t":
        return f"line {mark.line + 1} is indented with a tab: use spaces"
    begun = error.context_mark and f" ({error.context} from line {error.context_mark.line + 1})"
    return f"line {mark.line + 1}: {error.problem!s:.200}{begun or ''}"


def read_yaml(path: Path) -> Any:
    text = _BLANKS.sub(lambda found: " " * len(found[0]), read_text(path, _MAX_YAML_BYTES))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They quote the file, and concern valid YAML.
            if _values_in(YAML(typ="safe", pure=True).compose(text), {}) <= _MAX_YAML_VALUES:
                return YAML(typ="safe", pure=True).load(text)
    except (YAMLError, RecursionError, ValueError, TypeError, KeyError, AssertionError) as error:
        raise InputError(f"{path} is not valid YAML: {_yaml_fault(error, text)}") from None
    raise InputError(f"{path} has aliases that expand to over {_MAX_YAML_VALUES:,} values")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"the key {key!r} is given {count} times")
    return dict(pairs)


def read_json(path: Path, parse: Callable[[Any], Parsed], max_bytes: int) -> Parsed:
    text = read_text(path, max_bytes)
    try:
        return parse(json.loads(text, object_pairs_hook=_without_repeats))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def json_files(path: Path) -> list[Path]:
    """One file, or the `.json` files of a folder by name."""
    if not (path := home_path(path)).is_dir():
        return [path]
    files = sorted(f for f in path.iterdir() if f.suffix.lower() == ".json" and f.name[0] != ".")
    if not 0 < len(files) <= _MAX_FILES:
        raise InputError(f"{path} must hold 1 to {_MAX_FILES} .json files, and has {len(files)}")
    return files


def check_keys(
    content: Any,
    required: Sequence[str],
    optional: Sequence[str] = (),
    within: str = "the file",
    version: int | None = None,
) -> None:
    """A newer `format` is reported first, as it explains any other difference."""
    valid = [*required, *optional]
    if not isinstance(content, dict):
        raise InputError(f"{within} must hold the keys {', '.join(required)}")
    if version is not None and content.get("format", version) != version:
        advice = ", without quotes" if isinstance(content["format"], str) else ""
        found = f"format is {content['format']!r:.40}"
        raise InputError(f"{found}; this release reads {version}{advice}")
    if unknown := [key for key in content if key not in valid]:
        raise InputError(f"unknown key {unknown[0]!r:.40} in {within} (valid: {', '.join(valid)})")
    if missing := [key for key in required if key not in content]:
        raise InputError(f"the key {missing[0]!r} is missing from {within}")


def check_number(value: Any, name: str, bound: float, unit: str) -> float:
    if type(value) not in (int, float) or not abs(value) <= bound:
        shown = "a list" if isinstance(value, list | dict) else f"{value!r:.40}"
        raise InputError(f"{name} has {shown}, not a number of {unit} within ±{bound:g}")
    return float(value)
