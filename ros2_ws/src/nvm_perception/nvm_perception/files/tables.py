"""Results as Markdown."""

import re
from collections.abc import Sequence

from nvm_perception.errors import printable


def _plain(cell: object) -> str:
    """A user's name for a maze or a terrain stays text."""
    return re.sub(r"[\\|<>\[\]`*&]", r"\\\g<0>", printable(" ".join(str(cell).split())))


def markdown_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_plain, line))} |" for line in lines)
