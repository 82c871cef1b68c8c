"""A progress bar for long runs, shown only on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

DELAY = 0.7


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None] | None]:
    """Gives a callback that takes the share done, or None where nobody would see it."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    start = time.monotonic()
    bar: Any = None

    def update(share: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - start > DELAY:
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
            bar = stack.enter_context(tqdm(total=1.0, desc=label, leave=False, bar_format=layout))
        if bar is not None:
            bar.update(share - bar.n)

    with ExitStack() as stack:
        yield update
