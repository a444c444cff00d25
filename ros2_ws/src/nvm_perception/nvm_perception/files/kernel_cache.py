"""Numba's cache on disk, made safe across upgrades.

Numba looks only at a function's own file, but builds in the constants and functions that it
imports. So it would go on running those of an older release.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

_IMPORT = re.compile(r"^from ((?:nvm_|attention_nav)\S*) import (\(.*?\)|[^\n]*)", re.M | re.S)


@cache
def _source(module: str) -> str:
    return Path(str(sys.modules[module].__file__)).read_text("utf-8")


def _reached(module: str, found: set[str]) -> set[str]:
    """It and all of ours that it imports, however indirectly."""
    if module in sys.modules and module not in found:
        found.add(module)
        for package, names in _IMPORT.findall(_source(module)):
            for each in (package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))):
                _reached(each, found)
    return found


@cache
def _digest(module: str) -> str:
    sources = "".join(map(_source, sorted(_reached(module, set()))))
    return hashlib.sha256(sources.encode()).hexdigest()[:12]


def cached(jit: Callable[..., Any], **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator like `jit(cache=True, **options)`. The caller brings numba: a robot has none."""

    def compiled(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_digest(function.__module__)}"  # It names the cache's files.
        return jit(cache=True, **options)(function)

    return compiled
