"""Where the demo's pictures go: a window, or a video that needs no display."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

from nvm_control.robot.drive import CONTROL_PERIOD
from nvm_perception.files.video import VideoFile
from nvm_perception.geometry import Array

STEPS_PER_PICTURE = 2
RATE = 1 / (STEPS_PER_PICTURE * CONTROL_PERIOD)
_DEFAULT_VIDEO = Path("demo.mp4")


class Screen(Protocol):
    file: str | None

    def show(self, picture: Array) -> bool:
        """Show (h, w, 3) BGR. Returns False once the user has closed the screen."""

    def close(self) -> None: ...


class Window:
    """Through GLFW and PyOpenGL, which come with MuJoCo. Raises OSError without a display."""

    def __init__(self) -> None:
        import glfw

        self.file: str | None = None
        with warnings.catch_warnings(action="ignore"):
            self.handle: Any = glfw.init() and glfw.create_window(1280, 720, "NVM", None, None)
        if not self.handle:
            raise OSError("no display")
        glfw.make_context_current(self.handle)
        glfw.swap_interval(0)

    def show(self, picture: Array) -> bool:
        import glfw
        from OpenGL import GL

        (width, height), (rows, columns, _) = glfw.get_framebuffer_size(self.handle), picture.shape
        zoom = min(width / columns, height / rows)
        GL.glViewport(0, 0, width, height)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glWindowPos2i(0, height)
        GL.glPixelZoom(zoom, -zoom)
        GL.glDrawPixels(columns, rows, GL.GL_BGR, GL.GL_UNSIGNED_BYTE, picture.tobytes())
        glfw.swap_buffers(self.handle)
        glfw.poll_events()
        escaped = glfw.get_key(self.handle, glfw.KEY_ESCAPE)
        return not (escaped or glfw.window_should_close(self.handle))

    def close(self) -> None:
        import glfw

        glfw.terminate()


def _window_or_video() -> Screen:
    try:
        return Window()
    except (OSError, ImportError):
        print(f"There is no display, so the walk goes to {_DEFAULT_VIDEO}.", file=sys.stderr)
        return VideoFile(_DEFAULT_VIDEO, RATE)


@contextmanager
def choose_screen(headless: bool, video: Path | None) -> Iterator[Screen | None]:
    if headless and not video:
        yield None
        return
    with closing(VideoFile(video, RATE) if video else _window_or_video()) as screen:
        yield screen
