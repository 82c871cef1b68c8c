"""``coalescent app``."""

import argparse
import socket
import webbrowser
from pathlib import Path
from tempfile import TemporaryDirectory

from coalescent._util.checks import whole_number
from coalescent._util.extras import require
from coalescent.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=".",
        metavar="FOLDER",
        help="whose files are offered (default: this one)",
    )
    parser.add_argument("--port", type=int, default=0, help="on 127.0.0.1 (default: any that is free)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> None:
    if not args.folder.is_dir():
        raise InputError(f"{args.folder} is not a folder")
    require("shiny", "app")
    import uvicorn

    from coalescent.app import access, page

    port = whole_number("the port", args.port, 0, 65535)
    with socket.create_server(("127.0.0.1", port)) as listener, TemporaryDirectory() as private:
        app = access.OwnerOnly(page.build(args.folder), listener.getsockname()[1])
        print(f"{app.address} (Ctrl-C stops the app)", flush=True)
        if not args.no_browser:
            # Other users can read the browser's command line, so the token reaches it through a private file.
            opener = Path(private, "open.html")
            opener.write_text(f'<meta http-equiv="refresh" content="0;url={app.address}">', encoding="utf-8")
            webbrowser.open(opener.as_uri())
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])
