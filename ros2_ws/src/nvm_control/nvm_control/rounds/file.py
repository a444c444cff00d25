"""A round's file: a zip of `round.json` and `submaps.bin`, as docs/formats.md describes it."""

import json
import unicodedata
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nvm_control.rounds.links import Link
from nvm_perception.errors import InputError, printable
from nvm_perception.files.runs import replacing
from nvm_perception.files.user_files import check_keys, check_number, home_path
from nvm_perception.geometry import Array

FORMAT = 1
MAX_LINKS, MAX_PLACES = 10_000, 1000  # A link is about a metre.

Mark = tuple[str, int]  # A place's name, and the number of its point on the path.

_ABOUT, _SUBMAPS = "round.json", "submaps.bin"
_MAX_BYTES = {_ABOUT: 30_000_000, _SUBMAPS: 300_000_000}
_MAX_NAME, _MAX_SIDE, _MAX_POINTS = 80, 400, 200  # Letters; a link's cells, and its points
_MAX_STRIDE, _MAX_REACH = 3.0, 30.0  # m between two points, and from their link


def place_name(name: Any) -> str:
    """As it is kept and compared."""
    if not isinstance(name, str):
        raise InputError(f"a place's name must be text, not {name!r:.40}")
    name = unicodedata.normalize("NFC", name.strip())
    breaks = any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name)
    if not 0 < len(name) <= _MAX_NAME or breaks or printable(name) != name:
        raise InputError(f"a place's name is one line of 1 to {_MAX_NAME} letters: {name!a:.40}")
    return name


def write(path: Path, links: Sequence[Link], marks: Sequence[Mark], charge: float | None) -> None:
    about = {
        "format": FORMAT,
        "places": [{"name": name, "point": point} for name, point in marks],
        "charge": charge,
        "links": [
            vars(link) | {"path": link.path.tolist(), "packed": len(link.packed)} for link in links
        ],
    }
    with replacing(home_path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        # With no dates: a robot's clock may be unset, and a zip holds none before 1980.
        archive.writestr(zipfile.ZipInfo(_ABOUT), json.dumps(about), zipfile.ZIP_DEFLATED, 1)
        archive.writestr(zipfile.ZipInfo(_SUBMAPS), b"".join(link.packed for link in links))


def read(path: Path) -> tuple[list[Link], list[Mark], float | None]:
    try:
        with zipfile.ZipFile(home_path(path)) as archive:
            about = json.loads(_member(archive, _ABOUT))
            check_keys(about, ("format", "places", "charge", "links"), version=FORMAT)
            links = _links(about["links"], _member(archive, _SUBMAPS))
        points = sum(len(link.path) for link in links)
        charge = about["charge"]
        charge = charge if charge is None else check_number(charge, "charge", 100, "percent")
        return links, _marks(about["places"], points), charge
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, ValueError) as error:
        raise InputError(f"{path} is not a round, or is damaged: {error}") from None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        if archive.getinfo(name).file_size > _MAX_BYTES[name]:
            raise InputError(f"{name} is over {_MAX_BYTES[name] // 10**6} MB")
        return member.read(_MAX_BYTES[name])


def _listed(values: Any, name: str, least: int, most: int) -> list[Any]:
    if not isinstance(values, list) or not least <= len(values) <= most:
        raise InputError(f"{name} must be a list of {least} to {most}")
    return values


def _whole(value: Any, name: str, least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most}")
    return value


def _pair(values: Any, name: str, least: int, most: int) -> tuple[int, int]:
    x, y = (_whole(value, name, least, most) for value in _listed(values, name, 2, 2))
    return x, y


def _links(values: Any, submaps: bytes) -> list[Link]:
    links, start = [], 0
    for value in _listed(values, "links", 1, MAX_LINKS):
        check_keys(value, ("shift", "rise", "path", "size", "packed"), within="a link")
        rows = [
            [
                check_number(number, "a path", _MAX_REACH, "m")
                for number in _listed(row, "a point", 5, 5)
            ]
            for row in _listed(value["path"], "a path", 1, _MAX_POINTS)
        ]
        end = start + _whole(value["packed"], "packed", 0, len(submaps) - start)
        link = Link(
            _pair(value["shift"], "shift", -_MAX_SIDE, _MAX_SIDE),
            check_number(value["rise"], "rise", 100, "m"),
            np.array(rows),
            _pair(value["size"], "size", 1, _MAX_SIDE),
            submaps[start:end],
        )
        link.submap((0, 0))  # So that damage shows now, and not halfway round.
        links.append(link)
        start = end
    return links


def _marks(values: Any, points: int) -> list[Mark]:
    marks: list[Mark] = []
    for value in _listed(values, "places", 0, MAX_PLACES):
        check_keys(value, ("name", "point"), within="a place")
        point = _whole(value["point"], "a place's point", marks[-1][1] if marks else 0, points - 1)
        marks.append((place_name(value["name"]), point))
    return marks


def check_path(points: Array) -> None:
    """Of (n, 3) points with the links laid end to end."""
    if np.abs(np.diff(points, axis=0)).max(initial=0) > _MAX_STRIDE:
        raise InputError(f"the round's path has a jump of over {_MAX_STRIDE:g} m")
