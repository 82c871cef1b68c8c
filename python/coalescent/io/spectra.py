"""Writes a frequency spectrum for dadi and moments, or for fastsimcoal."""

from pathlib import Path

from coalescent._util.arrays import Floats
from coalescent._util.files import PathLike, write_text
from coalescent.errors import InputError
from coalescent.io.outputs import protect_data

FORMATS = ("dadi", "moments", "fastsimcoal")


def write_spectrum(path: PathLike, sites: Floats, *, folded: bool, format: str | None, force: bool) -> None:
    """``sites`` runs from 0 carriers to n. By default a name that ends in ``.obs`` means fastsimcoal."""
    if format is None:
        format = "fastsimcoal" if Path(path).suffix.lower() == ".obs" else "dadi"
    if format not in FORMATS:
        raise InputError(f"a spectrum's format must be one of {', '.join(FORMATS)}, not {format!r}")
    protect_data(path, force=force)
    n, values = len(sites) - 1, [f"{value:.15g}" for value in sites]
    if format == "fastsimcoal":
        names = [f"d0_{carriers}" for carriers in range(n + 1)]
        lines = ["1 observations", "\t".join(names), "\t".join(values)]
    else:
        most = n // 2 if folded else n - 1
        mask = ["0" if 1 <= carriers <= most else "1" for carriers in range(n + 1)]
        lines = [f"{n + 1} {'folded' if folded else 'unfolded'}", " ".join(values), " ".join(mask)]
    write_text(path, "\n".join(lines) + "\n")
