"""A Nav2 floor map: a YAML file and its image, as walls on a floor."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from nvm_perception.errors import InputError
from nvm_perception.files.user_files import home_path, read_yaml
from nvm_perception.geometry import Array
from nvm_sim_training.importing.buildings.rectangles import rectangles
from nvm_sim_training.terrain import measures
from nvm_sim_training.terrain.builders import block, moved
from nvm_sim_training.terrain.course import UNTURNED

MAX_PIXELS = 80_000_000

_HEIGHT = 2.0  # m, of a wall
_UNKNOWN = 205  # The grey that map savers write, whatever thresholds they write beside it.


def _free(image: Path, about: dict[str, Any]) -> Array:
    """(x, y) the pixels that are known to be free."""
    try:
        with Image.open(image) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            deep = picture.mode.startswith("I")
            pixels = np.asarray(picture if deep else picture.convert("LA"))
    except Image.DecompressionBombError:
        raise InputError(f"{image} has over {MAX_PIXELS:,} pixels: crop it") from None
    except (OSError, ValueError) as error:
        raise InputError(f"its image {image} cannot be read: {error}") from None
    grey, opaque = (pixels >> 8, True) if deep else (pixels[..., 0], pixels[..., 1] == 255)
    mode, shades = str(about.get("mode", "trinary")).lower(), np.arange(256)
    threshold = measures.within(about.get("free_thresh", 0.196), "free_thresh", 0, 1, "shares")
    if mode == "raw":
        free = shades <= 100 * threshold
    elif mode in ("trinary", "scale"):
        negated = str(about.get("negate", 0)).lower() in ("1", "true")
        free = (shades if negated else 255 - shades) / 255 <= threshold
        free[_UNKNOWN] &= mode == "scale"
    else:
        raise InputError(f"mode is {mode:.40}, and must be trinary, scale or raw")
    return np.ascontiguousarray((free[grey] & opaque)[::-1].T)


def read_floor_map(path: Path) -> Array:
    """(k, 10) in the map's frame. Whatever is not known to be free is a wall."""
    about = read_yaml(path)
    if not isinstance(about, dict) or not {"image", "resolution"} <= about.keys():
        raise InputError("a floor map's YAML gives its image and its resolution")
    cell = measures.within(about["resolution"], "resolution", 0.001, 0.5, "metres a pixel")
    origin = about.get("origin", [0, 0, 0])
    if not isinstance(origin, list) or len(origin) != 3:
        raise InputError("origin must be [x, y, yaw]")
    x, y, yaw = (measures.within(value, "origin", -1e6, 1e6) for value in origin)
    image = path.parent / home_path(str(about["image"]))
    beside = path.parent / image.name  # A saver writes the path on its own machine.
    walls = ~_free(image if image.exists() or not beside.exists() else beside, about)
    low, high = np.hsplit(cell * rectangles(walls, walls), 2)
    up = np.full(len(low), _HEIGHT / 2)
    parts = np.c_[(low + high) / 2, up, (high - low) / 2, up, np.tile(UNTURNED, (len(low), 1))]
    floor = block((0, cell * walls.shape[0]), (0, cell * walls.shape[1]), (-0.2, 0))
    return moved(np.vstack([floor, parts]), x, y, 0, yaw)
