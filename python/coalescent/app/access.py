"""Who may use the app, and which files it may read."""

import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from coalescent._util.wording import printable


def files_in(folder: Path) -> dict[str, Path]:
    """By name, the folder's own files. A link that leads elsewhere is not one."""
    home = folder.resolve()
    found = (
        path for path in sorted(home.iterdir()) if not path.name.startswith(".") and path.name.isprintable()
    )
    return {path.name: path for path in found if path.is_file() and path.resolve().parent == home}


def uploaded(files: Iterable[Mapping[str, Any]]) -> dict[str, Path]:
    """By name, the files of an upload. The page could claim any path, so each must be one of Shiny's."""
    found = {f"{printable(str(each['name']))} (uploaded)": Path(each["datapath"]).resolve() for each in files}
    temporary = Path(gettempdir()).resolve()
    return {
        name: path
        for name, path in found.items()
        if path.match("fileupload-*/*/*") and path.parents[2] == temporary
    }


class OwnerOnly:
    """Admits only the browser that was given the app's `address`, which holds a secret token.

    It also refuses what another site's page sends, even under a name of its own that points at this machine.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._hosts = app, (f"127.0.0.1:{port}", f"localhost:{port}")
        # Browsers share cookies among ports, so each running app needs a name of its own.
        self._token, self._cookie = secrets.token_urlsafe(32), f"coalescent-{port}"
        self.address = f"http://127.0.0.1:{port}/?token={self._token}"

    def _admits(self, connection: HTTPConnection) -> bool:
        host = connection.headers.get("host")
        token = connection.query_params.get("token") or connection.cookies.get(self._cookie, "")
        return (
            host in self._hosts
            and connection.headers.get("origin", f"http://{host}") == f"http://{host}"
            and secrets.compare_digest(token.encode(), self._token.encode())
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Frame-Options"] = "DENY"
                headers["Set-Cookie"] = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict"
            await send(message)

        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if self._admits(HTTPConnection(scope)):
            return await self._app(scope, receive, send_with_cookie)
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})
        refusal = "Open the whole address that the command printed, with its token."
        return await PlainTextResponse(refusal, 403)(scope, receive, send)
