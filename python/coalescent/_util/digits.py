"""Numbers printed with no more digits than are known."""

import math


def significant(value: float, digits: int = 3) -> str:
    """``value`` to that many significant digits, in plain notation unless it is very small or large."""
    if value == 0 or not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    places = digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    return f"{round(value, places):,.{max(places, 0)}f}"


def with_error(value: float, error: float) -> str:
    """``value ± error``, both to the first digit of the error, or to two digits if that is a 1."""
    if not math.isfinite(error):
        return f"{value:.1f} ± ?"
    if error < 1e-9:
        return f"{value:.7f}"
    places = max(0, -math.floor(math.log10(error / 2)))
    return f"{value:.{places}f} ± {error:.{places}f}"


def columns(rows: list[list[str]]) -> str:
    """A table of right-aligned cells."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)).rstrip() for row in rows)
