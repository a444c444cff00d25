"""The pictures that are kept of a round's places."""

import re
import time
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from nvm_control.rounds.status import Visit
from nvm_perception.files.runs import replacing
from nvm_perception.geometry import Array


class Album:
    def __init__(self, folder: Path) -> None:
        """The pictures go to a new folder within this one, which is named for the time."""
        folder.mkdir(parents=True, exist_ok=True)
        name = time.strftime("%Y-%m-%d_%H-%M-%S")
        free = (folder / f"{name}{f'_{number}' * (number > 1)}" for number in count(1))
        self.folder, self.kept = next(path for path in free if not path.exists()), 0

    def keep(self, visits: list[Visit], colour: Array | None = None) -> None:
        """Those that are new: depth in millimetres, and any (h, w, 3) RGB of this moment."""
        for visit in visits[self.kept :]:
            self.kept += 1
            name = re.sub(r"\W+", "_", visit.name)[:40] + "_unsure" * (not visit.sure)
            if visit.picture is not None:
                self._write(f"{name}.png", np.rint(1000 * visit.picture).astype(np.uint16))
            if colour is not None:
                self._write(f"{name}.jpg", np.ascontiguousarray(colour[..., ::-1]))

    def _write(self, name: str, pixels: Array) -> None:
        self.folder.mkdir(exist_ok=True)
        with replacing(path := self.folder / f"{self.kept:03}_{name}") as file:
            file.write(cv2.imencode(path.suffix, pixels)[1].tobytes())
