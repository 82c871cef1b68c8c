"""``coalescent app``."""

import argparse
import socket
import webbrowser
from pathlib import Path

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
    uvicorn, page, access = (
        require(name, "app") for name in ("uvicorn", "coalescent.app.page", "coalescent.app.access")
    )
    with socket.create_server(("127.0.0.1", whole_number("the port", args.port, 0, 65535))) as listener:
        port = listener.getsockname()[1]
        app = access.OwnPageOnly(page.build(args.folder), port)
        print(f"http://127.0.0.1:{port}/ (Ctrl-C stops the app)", flush=True)
        if not args.no_browser:
            webbrowser.open(f"http://127.0.0.1:{port}/")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])
