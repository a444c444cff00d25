"""`attention-nav view`."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import tyro

from nvm_perception.errors import InputError
from nvm_perception.files.command_line import Command, Result, check_range
from nvm_perception.geometry import Array

if TYPE_CHECKING:
    from attention_nav.view.sources import Source

MAX_PATCHES = 20_000  # Every patch is compared with every other.


@dataclass(frozen=True, kw_only=True)
class View(Command):
    """Draw the patches that an agent attends to, on an image, a video or a bag."""

    source: tyro.conf.Positional[Path]
    out: Path | None = None
    """By default attention.png for an image, and attention.mp4 for a video or a bag."""
    agent: str | None = None
    """A shipped agent's name, a file or a run. By default `maze` with depth, and else `colour`."""
    depth: Path | None = None
    """The depth image that goes with the image."""
    depth_scale: float = 1000.0
    """Units to the metre in a 16-bit depth image, or in a bag that does not state them."""
    style: Literal["outlined", "shaded"] = "outlined"
    """shaded shows the patches alone, the more important the brighter."""
    resolution: int = 64
    """The side of the square image that the agent is shown."""
    top: int | None = None
    """How many patches to choose. By default the agent's own number."""
    stride: int | None = None
    """Pixels from one patch to the next. By default the agent's own."""
    colour_topic: str | None = None
    depth_topic: str | None = None

    def run(self) -> Result:
        check_range("--depth-scale", self.depth_scale, 1e-3, 1e6)
        check_range("--stride", self.stride, 1, 1024)
        import cv2

        from attention_nav.view.sources import open_source
        from nvm_perception.files.video import VideoFile

        topics = self.colour_topic, self.depth_topic
        source = open_source(self.source, self.depth, self.depth_scale, topics)
        suffixes = (".mp4",) if source.rate else (".png", ".jpg", ".jpeg")
        out = self.out or Path("attention").with_suffix(suffixes[0])
        if out.suffix.lower() not in suffixes:
            raise InputError(f"--out {out}: the name must end in {' or '.join(suffixes)}")
        if out.exists() and any(out.samefile(own) for own in (self.source, self.depth) if own):
            raise InputError(f"{out} is an input: choose another --out")
        pictures = (cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) for picture in self._draw(source))
        if not source.rate:
            out.write_bytes(cv2.imencode(out.suffix, next(pictures))[1].tobytes())
            return {"out": str(out), "frames": 1}
        with closing(VideoFile(out, source.rate)) as video:
            frames = sum(map(video.show, pictures))
        if not frames:
            raise InputError(f"no frame can be read from {self.source}")
        return {"out": str(out), "frames": frames}

    def describe(self, result: Result) -> str:
        return f"Wrote {result['out']}."

    def _draw(self, source: "Source") -> Iterator[Array]:
        from attention_nav.agent.file import read_agent
        from attention_nav.agent.senses import observe
        from attention_nav.view.overlay import backdrop, draw_patches

        agent = read_agent(self.agent or ("maze" if source.has_depth else "colour"))
        shape, side = agent.shape, self.resolution
        check_range("--resolution", side, shape.patch, 1024)
        patches = ((side - shape.patch) // (self.stride or shape.stride) + 1) ** 2
        if patches > MAX_PATCHES:
            raise InputError(f"that is {patches} patches, and the limit is {MAX_PATCHES}")
        check_range("--top", self.top, 1, patches)
        for frame in source.frames:
            if shape.sees_depth and frame.depth is None:
                raise InputError("this agent sees depth: give --depth, or use --agent colour")
            if shape.sees_colour and frame.colour is None:
                raise InputError(
                    "this agent sees colour, and there is only depth: use --agent maze"
                )
            image = observe(agent, frame.colour, frame.depth, side)
            attention = agent.attend(image, self.top, self.stride)
            picture = backdrop(frame.colour, frame.depth)
            yield draw_patches(picture, attention, shape.patch, side, self.style == "shaded")
