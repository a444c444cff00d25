"""A maze's walls and marks, and its text file. `docs/formats.md` describes the format."""

import re
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nvm_perception.errors import InputError
from nvm_perception.files.user_files import read_text
from nvm_perception.geometry import Array

FORMAT = 1
MAX_SIDE = 100  # Cells

_MAX_FILE_BYTES = 100_000
_WALL, _MARKS = "*", " PAG"
SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))


@dataclass(frozen=True)
class Maze:
    """Indexed [y, x] with y up. Cell (y, x) is `walls[2y + 1, 2x + 1]`, between its four edges."""

    walls: Array  # (2 rows + 1, 2 columns + 1) bool
    marks: Array  # (rows, columns) of " ", P for a spawn, A for an apple and a spawn, G the goal

    @property
    def seconds(self) -> float:
        """The length of an episode, as on Lab's levels of this size."""
        return 60.0 if self.marks.size <= 50 else 150.0 if self.marks.size <= 135 else 300.0

    def distances(self, start: tuple[int, int]) -> Array:
        """(rows, columns) cells to walk from `start`, or -1 where there is no way."""
        walls, found, waiting = self.walls.tolist(), {start: 0}, deque([start])
        while waiting:
            y, x = waiting.popleft()
            for dy, dx in SIDES:
                if not walls[2 * y + 1 + dy][2 * x + 1 + dx] and (y + dy, x + dx) not in found:
                    found[y + dy, x + dx] = found[y, x] + 1
                    waiting.append((y + dy, x + dx))
        distances = np.full(self.marks.shape, -1)
        distances[tuple(np.transpose(list(found)))] = list(found.values())
        return distances


def with_posts(walls: Array) -> Array:
    """A corner is solid if a wall ends there, and only then."""
    padded, walls = np.pad(walls, 1), walls.copy()
    across = padded[1::2, :-1:2] | padded[1::2, 2::2]
    walls[::2, ::2] = across | padded[:-1:2, 1::2] | padded[2::2, 1::2]
    return walls


def _grid(lines: list[str], first_line: int) -> Array:
    for row, line in enumerate(lines):
        if len(line) != len(lines[0]):
            cause = f"has {len(line)} characters, and the first row has {len(lines[0])}"
            raise InputError(f"line {first_line + row} {cause}")
    if min(len(lines), len(lines[0])) < 3 or not len(lines) % 2 == len(lines[0]) % 2 == 1:
        size = f"it has {len(lines)} lines of {len(lines[0])} characters"
        raise InputError(f"{size}: walls and cells alternate, so both must be odd, and 3 or more")
    if max(len(lines), len(lines[0])) > 2 * MAX_SIDE + 1:
        raise InputError(f"a maze may have at most {MAX_SIDE} cells along a side")
    return np.array([list(line) for line in lines])


def parse_maze(text: str) -> Maze:
    lines = [line.rstrip() for line in text.replace("\xa0", " ").rstrip().splitlines()]
    first = next((row for row, line in enumerate(lines) if line), 0)
    if lines and (header := re.fullmatch(r"\s*format\s*:\s*(.*)", lines[first], re.IGNORECASE)):
        if header[1] != str(FORMAT):
            raise InputError(f"format is {header[1]!r:.40}; this release reads {FORMAT}")
        lines[first] = ""
    skipped = next((row for row, line in enumerate(lines) if line), None)
    if skipped is None:
        raise InputError("it is empty")
    indent = min(len(line) - len(line.lstrip()) for line in lines if line)
    grid = _grid([line[indent:] for line in lines[skipped:]], skipped + 1)

    def refuse(where: Array, cause: str) -> None:
        if where.any():
            row, column = np.argwhere(where)[0]
            place = f"line {skipped + row + 1}, column {indent + column + 1}"
            raise InputError(f"{place}: {str(grid[row, column])!r} {cause}")

    rows, columns = np.indices(grid.shape)
    is_cell, is_corner = (rows % 2 == 1) & (columns % 2 == 1), (rows % 2 == 0) & (columns % 2 == 0)
    border = ~np.pad(np.ones(np.subtract(grid.shape, 2), bool), 1)
    refuse(~np.isin(grid, [_WALL, *_MARKS]), "is not one of * P A G and the space")
    refuse(border & ~is_corner & (grid != _WALL), "leaves the outer wall open")
    refuse(is_cell & (grid == _WALL), "is on a cell, and walls go between cells")
    refuse(~is_cell & np.isin(grid, list(_MARKS[1:])), "is between cells, and marks go on them")
    refuse((grid == "G") & ((grid == "G").cumsum().reshape(grid.shape) > 1), "is a second goal")
    maze = Maze(with_posts(grid[::-1] == _WALL), grid[::-1][1::2, 1::2])
    if maze.marks.size < 2:
        raise InputError("it needs two cells or more")
    y, x = np.argwhere(maze.marks == "G")[0] if "G" in maze.marks else (0, 0)
    cut_off = np.zeros(grid.shape, bool)
    cut_off[1::2, 1::2] = maze.distances((y, x))[::-1] < 0
    if "G" in maze.marks and np.isin(maze.marks, ("P", "A")).any():
        cut_off &= grid != " "  # With the goal and the spawns fixed, closed rooms do no harm.
    refuse(cut_off, "is walled off from the goal")
    return maze


def read_maze(path: Path) -> Maze:
    text = read_text(path, _MAX_FILE_BYTES)
    try:
        return parse_maze(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
