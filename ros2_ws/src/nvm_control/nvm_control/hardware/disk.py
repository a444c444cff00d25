"""Whether a recording has somewhere to go."""

import os
import shutil
from pathlib import Path

from nvm_perception.errors import InputError

_NEEDED_MB = 500  # About a minute of a walk, beyond the reserve.
RESERVE_MB = 100  # A recording ends here, while its bag can still be closed.


def _nearest_folder(path: Path) -> Path:
    return next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))


def free_megabytes(path: Path) -> float:
    return shutil.disk_usage(_nearest_folder(path)).free / 1e6


def check_new_bag(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already, and a bag is never overwritten")
    folder = _nearest_folder(path)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot record to {path}: {folder} is no folder that you may write in")
    if (free := free_megabytes(path)) < _NEEDED_MB:
        cause = f"its disk has {free:.0f} MB free, and a recording needs {_NEEDED_MB} to start"
        raise InputError(f"cannot record to {path}: {cause}")
