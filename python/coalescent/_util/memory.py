"""Refuses work that would not fit in memory, before it starts."""

from contextlib import suppress
from pathlib import Path

from coalescent._util.checks import positive_number
from coalescent._util.digits import significant
from coalescent.errors import TooLargeError

GB = 1e9
DEFAULT_GB = 2.0


def gigabytes(size: float) -> str:
    return "more than 10¹⁸ GB" if not size < 1e27 else f"{significant(size / GB, 2)} GB"


def allowance(needed: float, max_memory: float, work: str, otherwise: str) -> float:
    """The bytes that ``work`` may use: ``max_memory`` GB, or what is free if that is less."""
    limit = positive_number("the memory limit", max_memory) * GB
    demand = f"{work} would need about {gigabytes(needed)} of memory"
    if not needed <= limit:
        raise TooLargeError(
            f"{demand}, over the limit of {max_memory:g} GB. Raise that with --max-memory GB (in Python, "
            f"max_memory=), or {otherwise}"
        )
    free = _free() if needed > 0.1 * GB else limit
    if needed > free:
        raise TooLargeError(
            f"{demand}, and only {gigabytes(free)} is free. Use a larger machine, or {otherwise}"
        )
    return min(limit, free)


def _free() -> float:
    import psutil

    free = float(psutil.virtual_memory().available)
    # A container or a cluster job is killed at its control group's limit, whatever the machine has.
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition("::")[2].strip().lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):
                limit = int((Path("/sys/fs/cgroup") / folder / "memory.max").read_text())
                free = min(free, limit - psutil.Process().memory_info().rss)
    return free
