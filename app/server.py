"""The page's server. It listens on loopback, and every address starts with a secret token.

The page asks for each picture over a WebSocket when it has shown the last, so a slow viewer gets fewer pictures and
never old ones, and nothing is drawn while nobody watches.
"""

import asyncio
import json
import os
import re
import secrets
import sys
import threading
import webbrowser
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, Self

import cv2
import numpy as np
from aiohttp import WSMsgType, web

from ..config import LAYERS, EyelineError, Settings
from ..config.palette import PALETTE
from .console import say

PAGE = Path(__file__).parent / "page"
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)  # A tunnel may change the port.
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
STATUS_S, GOODBYE_S, LARGEST_MESSAGE, QUALITY = 0.5, 0.4, 4096, 82


class Shown(Protocol):
    """What a page follows. The server sets `changed`, which is to be called whenever there is a new `scene`."""

    name: str
    ended: bool
    changed: Callable[[], object]

    @property
    def scene(self) -> object: ...

    def state(self) -> tuple[Any, dict[str, Any]]:
        """The newest scene, if any, and what to tell the page with it."""

    def picture(self, scene: Any, words: Collection[str], /) -> np.ndarray:
        """The scene as an image, for a page that asked with those words."""


class Server:
    """Serves the page `home` inside `with`, on a thread of its own. `visited` is set when a page has connected."""

    def __init__(self, feeds: Sequence[Shown], settings: Settings, home: str = "index.html") -> None:
        self.url, self.visited = "", threading.Event()
        self._feeds, self._settings, self._token = feeds, settings, settings.page.token or secrets.token_urlsafe(18)
        self._files = {path.name: path.read_bytes() for path in PAGE.iterdir() if path.suffix in TYPES}
        self._home = home
        self._viewers: dict[web.WebSocketResponse, asyncio.Event] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="page", daemon=True)
        app = web.Application(middlewares=[self._guard], client_max_size=LARGEST_MESSAGE)
        app.router.add_get("/{token}", self._enter)
        app.router.add_get("/{token}/setup.json", self._setup)
        app.router.add_get("/{token}/feed/{source:[1-9][0-9]{0,3}}", self._feed)
        app.router.add_get("/{token}/{name:[a-z.]*}", self._file)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=GOODBYE_S)

    def __enter__(self) -> Self:
        port = self._settings.page.port
        try:
            self._loop.run_until_complete(self._runner.setup())
            self._loop.run_until_complete(self._listen(port))
        except OSError as error:
            self._loop.close()
            reason = os.strerror(error.errno or 0)
            raise EyelineError(f"cannot serve the page on port {port}: {reason}; choose another with --port") from None
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/{self._token}/"
        for feed in self._feeds:
            feed.changed = lambda: self._viewers and self._loop.call_soon_threadsafe(self._wake)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._leave(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def announce(self) -> bool:
        """Say the page's address. Returns whether a browser is being opened on it."""
        say(f"The live view is at {self.url}")
        has_screen = (
            sys.platform in ("win32", "darwin") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        )
        if opening := self._settings.page.browser and bool(has_screen):
            threading.Thread(target=webbrowser.open, args=[self.url], daemon=True).start()  # Some launchers block.
        return opening

    async def _listen(self, port: int) -> None:
        await web.TCPSite(self._runner, "127.0.0.1", port).start()

    async def _leave(self) -> None:
        """Viewers get a moment to fetch the last scene."""
        for _ in range(20):
            if self._viewers:
                await asyncio.sleep(GOODBYE_S / 20)
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(socket.close() for socket in self._viewers)), GOODBYE_S)
        await self._runner.cleanup()

    def _wake(self) -> None:
        for changed in self._viewers.values():
            changed.set()

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not LOOPBACK.fullmatch(host) or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="Eyeline answers only its own page, at 127.0.0.1 or localhost.")
        if not secrets.compare_digest(ascii(request.match_info.get("token")), ascii(self._token)):
            raise web.HTTPForbidden(text="Open the whole address that Eyeline printed when it started.")
        return await handler(request)

    async def _enter(self, _: web.Request) -> web.Response:
        raise web.HTTPFound(f"/{self._token}/")

    async def _file(self, request: web.Request) -> web.Response:
        name = request.match_info["name"] or self._home
        if name not in self._files:
            raise web.HTTPNotFound
        return web.Response(
            body=self._files[name], content_type=TYPES[Path(name).suffix], charset="utf-8", headers=HEADERS
        )

    async def _setup(self, _: web.Request) -> web.Response:
        layers = {layer: layer in self._settings.overlay.layers for layer in LAYERS}
        setup = {"sources": [feed.name for feed in self._feeds], "layers": layers, "palette": PALETTE}
        return web.json_response(setup, headers=HEADERS)

    async def _feed(self, request: web.Request) -> web.WebSocketResponse:
        """Each message is words, such as layers. The answer is the state as JSON, then a JPEG if `picture` is true."""
        number = int(request.match_info["source"])
        if number > len(self._feeds):
            raise web.HTTPNotFound
        feed, socket = self._feeds[number - 1], web.WebSocketResponse(max_msg_size=LARGEST_MESSAGE, compress=False)
        await socket.prepare(request)
        self._viewers[socket] = changed = asyncio.Event()
        self.visited.set()
        shown = None
        try:
            async for message in socket:
                layers = set(message.data.split()) if message.type == WSMsgType.TEXT else set()
                with suppress(TimeoutError):
                    async with asyncio.timeout(STATUS_S):
                        while not feed.ended and (feed.scene is None or (feed.scene, layers) == shown):
                            changed.clear()
                            await changed.wait()
                scene, state = feed.state()
                fresh = scene and (scene, layers) != shown
                jpeg = await asyncio.to_thread(_jpeg, feed, scene, layers) if fresh else None
                shown = scene, layers
                await socket.send_str(json.dumps({"source": number, "picture": bool(jpeg), **state}))
                if jpeg:
                    await socket.send_bytes(jpeg)
        except ConnectionError:
            pass  # The viewer has left.
        finally:
            del self._viewers[socket]
        return socket


def _jpeg(feed: Shown, scene: object, words: Collection[str]) -> bytes:
    return cv2.imencode(".jpg", feed.picture(scene, words), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()
