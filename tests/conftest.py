import io
import json
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from coalescent.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A run that a shell starts in the background ignores Ctrl-C, and so would the commands that it tests.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """Other people's files and the peers' outputs, which are kept outside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no reference data in {folder}")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(scope="session")
def cli():
    """Runs the command line in this process."""

    def run(*args, stdin=b""):
        given, out, err = (
            io.TextIOWrapper(io.BytesIO(start), "utf-8", newline="") for start in (stdin, b"", b"")
        )
        with mock.patch.multiple(sys, stdin=given, stdout=out, stderr=err):
            status = main([str(arg) for arg in args])
        return Outcome(status, *(stream.detach().getvalue().decode() for stream in (out, err)))

    return run
