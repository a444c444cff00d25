"""A real browser, and `nvm view` for it to open."""

import io
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from programs import NVM


@contextmanager
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    quiet = "disable-background-networking", "disable-component-update"
    for flag in ["headless", "enable-unsafe-swiftshader", "window-size=800,500", *quiet] + [
        "no-sandbox"
    ] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    # It draws without a GPU, and yields to the robot's nodes as the viewer does.
    service = webdriver.ChromeService(driver, popen_kw={"preexec_fn": lambda: os.nice(19)})
    with webdriver.Chrome(options, service) as page:
        yield page


def text_of(page, selector):
    return page.find_element("css selector", selector).text


def until(reached, wait=time.sleep):
    deadline = time.monotonic() + 60
    while not reached():
        assert time.monotonic() < deadline
        wait(0.1)


def picture_of(page):
    """(h, w, 3) RGB of the 3D view."""
    png = page.find_element("id", "scene").screenshot_as_png
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)


def colourful(picture):
    """The share of pixels that are no grey."""
    return (np.ptp(picture, axis=2) > 40).mean()


def errors_of(page):
    return [entry for entry in page.get_log("browser") if entry["level"] == "SEVERE"]


@contextmanager
def viewing(*words, **options):
    """Gives the address that the command prints, and its process."""
    command = [*NVM, "view", "--port", "0", *map(str, words)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            said = ""
            while not (line := process.stderr.readline()).startswith("Open "):
                said += line
                assert line, said
            yield line.split()[1], process
        finally:
            process.terminate()
            assert "Traceback" not in process.communicate(timeout=30)[1]
