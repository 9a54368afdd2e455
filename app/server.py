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
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self
from urllib.parse import quote

import cv2
import numpy as np
from aiohttp import WSMsgType, web
from pydantic import ConfigDict, TypeAdapter, ValidationError, validate_call

from ..calibration import Camera
from ..config import LAYERS, EyelineError, Settings
from ..config.palette import PALETTE
from ..config.section import fault_in
from .console import say

if TYPE_CHECKING:
    from .lines import Lines

PAGE = Path(__file__).parent / "page"
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)  # A tunnel may change the port.
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
STATUS_S, GOODBYE_S, LARGEST_MESSAGE, QUALITY = 0.5, 0.4, 1 << 16, 82
SMALLEST_SIDE, LARGEST_SIDE = 960, 1280
_ARGUMENTS = TypeAdapter(dict[str, Any])


def action[Method: Callable[..., Any]](method: Method) -> Method:
    """Lets the page call a desk's method, with arguments that are checked against its types."""
    checked = validate_call(config=ConfigDict(allow_inf_nan=False))(method)
    checked.is_action = True  # type: ignore[attr-defined]
    return checked


def shown_size(camera: Camera, longer_side: int | None = None) -> tuple[int, int]:
    """Small frames are enlarged before they are drawn on, so that lines and text stay sharp."""
    side = max(camera.width, camera.height)
    zoom = (longer_side or min(max(side, SMALLEST_SIDE), LARGEST_SIDE)) / side
    return max(round(camera.width * zoom), 1), max(round(camera.height * zoom), 1)


def jpeg_of(image: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()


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
    """Serves the page `home` inside `with`, on a thread of its own. `visited` is set when a page has connected.

    `desks` have each source's actions, `about` is more for the page to start with, and `downloads` are files by key.
    `lines` are offered to other programs.
    """

    def __init__(
        self,
        feeds: Sequence[Shown],
        settings: Settings,
        home: str = "index.html",
        *,
        desks: Sequence[object] = (),
        about: Mapping[str, Any] | None = None,
        downloads: Mapping[str, Path] | None = None,
        lines: Lines | None = None,
    ) -> None:
        self.url, self.visited = "", threading.Event()
        self._feeds, self._settings, self._token = feeds, settings, settings.page.token or secrets.token_urlsafe(18)
        self._files = {path.name: path.read_bytes() for path in PAGE.iterdir() if path.suffix in TYPES}
        self._home, self._desks, self._about = home, desks, about or {}
        self._downloads = {} if downloads is None else downloads
        self._lines, self._readers, self._leaving = lines, set[asyncio.Event](), False
        self._viewers: dict[web.WebSocketResponse, asyncio.Event] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="page", daemon=True)
        app = web.Application(middlewares=[self._guard], client_max_size=LARGEST_MESSAGE)
        app.router.add_get("/{token}", self._enter)
        app.router.add_get("/{token}/setup.json", self._setup)
        app.router.add_get("/{token}/feed/{source:[1-9][0-9]{0,3}}", self._feed)
        app.router.add_post("/{token}/do/{source:[1-9][0-9]{0,3}}/{action:[a-z]+}", self._act)
        app.router.add_get("/{token}/stream", self._stream)
        app.router.add_get("/{token}/download/{key}", self._download)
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

    def announce(self, what: str = "The live view") -> bool:
        """Say the page's address. Returns whether a browser is being opened on it."""
        say(f"{what} is at {self.url}")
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
        self._leaving = True
        for arrived in self._readers:
            arrived.set()
        for _ in range(20):
            if self._viewers or self._readers:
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
        if not self._settings.suit.model:
            del layers["suit"]
        setup = {"sources": [feed.name for feed in self._feeds], "layers": layers, "palette": PALETTE}
        return web.json_response({**setup, "tools": bool(self._desks), **self._about}, headers=HEADERS)

    async def _act(self, request: web.Request) -> web.Response:
        """The body has the arguments. The answer has the `result`, or an `error` in words."""
        number = int(request.match_info["source"])
        method = (
            getattr(self._desks[number - 1], request.match_info["action"], None) if self._desks[number - 1 :] else None
        )
        if method is None or not hasattr(method, "is_action"):
            raise web.HTTPNotFound
        try:
            arguments = _ARGUMENTS.validate_json(await request.read())
            return web.json_response({"result": await asyncio.to_thread(partial(method, **arguments))}, headers=HEADERS)
        except (EyelineError, ValidationError) as error:
            words = fault_in(error) if isinstance(error, ValidationError) else str(error)
            return web.json_response({"error": words}, status=400, headers=HEADERS)

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        if not self._lines:
            raise web.HTTPNotFound
        response, arrived = (
            web.StreamResponse(headers=HEADERS | {"Content-Type": "application/x-ndjson"}),
            asyncio.Event(),
        )
        self._readers.add(arrived)
        try:
            with (
                suppress(ConnectionError),
                self._lines.reading(lambda: self._loop.call_soon_threadsafe(arrived.set)) as backlog,
            ):
                await response.prepare(request)
                last = False
                while not last and await arrived.wait():
                    arrived.clear()
                    last = self._leaving
                    await response.write(backlog.take())
        finally:
            self._readers.remove(arrived)
        return response

    async def _download(self, request: web.Request) -> web.FileResponse:
        if not (path := self._downloads.get(request.match_info["key"])):
            raise web.HTTPNotFound
        saving = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(path.name, safe='')}"}
        return web.FileResponse(path, headers=HEADERS | saving)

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
    return jpeg_of(feed.picture(scene, words))
