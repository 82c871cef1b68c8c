"""Keeps BLAS to one thread. Our products are too small to gain from more, and on a busy machine its threads
wait for each other so long that a validation takes several times as long.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with threadpool_limits(1, "blas"):
        yield
