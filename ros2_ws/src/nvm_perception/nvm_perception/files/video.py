"""Writing pictures to an .mp4 file that a browser plays: H.264, which OpenCV's wheels lack."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2

from nvm_perception.errors import InputError
from nvm_perception.geometry import Array


class VideoFile:
    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() != ".mp4":
            raise InputError(f"the video's name must end in .mp4, and {path} does not")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        self.file: str | None = str(path)
        self._path = path.resolve()
        self._rate = Fraction(max(rate, 0.001)).limit_denominator(1001)
        self._container: Any = None

    def show(self, picture: Array) -> bool:
        """Add (h, w, 3) BGR. The first picture sets the size of all, which H.264 wants even."""
        import av

        if self._container is None:
            self._size = [side + side % 2 for side in picture.shape[1::-1]]
            self._path.open("wb").close()  # So that a refusal names the file and its cause.
            self._container = av.open(str(self._path), "w", options={"movflags": "+faststart"})
            quality = {"preset": "veryfast", "crf": "21"}
            self._stream = self._container.add_stream("libx264", self._rate, options=quality)
            (self._stream.width, self._stream.height), self._stream.pix_fmt = self._size, "yuv420p"
        planes: Array = cv2.cvtColor(cv2.resize(picture, self._size), cv2.COLOR_BGR2YUV_I420)
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        return True

    def close(self) -> None:
        if self._container is not None:
            self._container.mux(self._stream.encode())
            self._container.close()
            self._container = None
