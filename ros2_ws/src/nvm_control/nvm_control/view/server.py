"""The page's server. A page asks for news when it is ready for more, so nothing queues for it."""

import asyncio
import base64
import hashlib
import json
import math
import secrets
import socket
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from aiohttp import web

from nvm_control.view import access
from nvm_control.view.scribe import LIFETIMES
from nvm_control.view.stores import Store
from nvm_perception.errors import InputError

_PAGE = Path(__file__).parent / "page"
_MAX_PRESS_BYTES = 4096
_OLDEST_PRESS = 3.0  # s. One that the network held up must not set a robot going.
_SAFE_AT_ANY_TIME = ("halt", "stop")


class Answer(NamedTuple):
    done: bool
    text: str


Press = Callable[[str, str], Answer]  # From a button's name, and a place's if it takes one.


def _no_buttons(button: str, place: str) -> Answer:
    return Answer(False, "there is no robot to ask")


def _page() -> tuple[str, str]:
    """As one file, and the policy that lets it run its own script and reach only this server."""
    page, script = (_PAGE / "view.html").read_text("utf-8"), ""
    for name in ("drawing.js", "scene.js", "view.js"):
        script += (_PAGE / name).read_text("utf-8")
    style = (_PAGE / "view.css").read_text("utf-8")
    hashes = [base64.b64encode(hashlib.sha256(t.encode()).digest()) for t in (script, style)]
    rules = (
        "default-src 'none'; connect-src 'self'; img-src data:; frame-ancestors 'none'; "
        "base-uri 'none'; form-action 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'"
    )
    page = page.replace("/*STYLE*/", style).replace("/*SCRIPT*/", script)
    return page, rules.format(*(digest.decode() for digest in hashes))


class Site:
    def __init__(self, store: Store, token: str) -> None:
        self.press: Press = _no_buttons
        self._store, self._token, self._run = store, token, secrets.token_hex(4)
        self._html, self._policy = _page()
        self._drawer = ThreadPoolExecutor(1)  # Its own, so that no press waits for a picture.

    def application(self) -> web.Application:
        application = web.Application(client_max_size=_MAX_PRESS_BYTES)
        application.router.add_get("/", self._guarded(self._on_page))
        application.router.add_get("/news", self._guarded(self._on_news))
        application.router.add_post("/press", self._guarded(self._on_press))
        return application

    def news(self, at: float, held: set[str]) -> str:
        """JSON of each part's age, with its content unless the page already `held` its key."""
        entries = []
        for name, part in self._store.parts(at).items():
            key, age = f"{self._run}.{name}.{part.serial}", round(min(part.age, 1e9), 3)
            about = json.dumps({"key": key, "age": age, "lifetime": LIFETIMES.get(name)})
            content = "" if key in held else f', "content": {part.text()}'
            entries.append(f'"{name}": {about[:-1]}{content}}}')
        return f'{{"clock": {time.monotonic()}, "parts": {{{", ".join(entries)}}}}}'

    def _guarded(
        self, serve: Callable[[web.Request], Awaitable[web.Response]]
    ) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def guarded(request: web.Request) -> web.Response:
            asked = request.headers, request.query.get("token", ""), request.method == "POST"
            refusal = access.refusal(self._token, *asked)
            response = web.Response(status=403, text=refusal) if refusal else await serve(request)
            response.headers.update(
                {
                    "Content-Security-Policy": self._policy,
                    "Cache-Control": "no-store",
                    "Cross-Origin-Resource-Policy": "same-origin",
                    "Referrer-Policy": "same-origin",
                    "X-Content-Type-Options": "nosniff",
                }
            )
            return response

        return guarded

    async def _on_page(self, _: web.Request) -> web.Response:
        return web.Response(text=self._html, content_type="text/html")

    async def _on_news(self, request: web.Request) -> web.Response:
        try:
            at = float(request.query.get("time", 0))
        except ValueError:
            at = math.nan
        if not math.isfinite(at):
            return web.Response(status=400, text="The time must be a number of seconds.")
        held = set(request.query.get("held", "").split(","))
        news = await asyncio.get_running_loop().run_in_executor(self._drawer, self.news, at, held)
        return web.Response(text=news, content_type="application/json")

    async def _on_press(self, request: web.Request) -> web.Response:
        try:
            press = await request.json()
            button, place = str(press["button"]), str(press.get("place", ""))
            late = time.monotonic() - float(press.get("clock", "nan"))
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            return web.Response(status=400, text='A press is such as {"button": "halt"}.')
        if button in _SAFE_AT_ANY_TIME or 0 <= late < _OLDEST_PRESS:
            answer = await asyncio.to_thread(self.press, button, place)
        else:
            answer = Answer(False, "the page was out of date: look, and press again")
        return web.json_response(answer._asdict())


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None


def address_of(listener: socket.socket, token: str) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/" + (token and f"?token={token}")


@contextmanager
def serving(site: Site, listener: socket.socket) -> Iterator[None]:
    """In a thread of its own."""
    loop = asyncio.new_event_loop()
    runner = web.AppRunner(site.application(), access_log=None, shutdown_timeout=0.5)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.SockSite(runner, listener).start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
