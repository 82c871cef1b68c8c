"""Which pictures each type of result has. A module of plots registers its own."""

from collections.abc import Callable
from functools import singledispatch
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from coalescent._util.extras import require
from coalescent._util.wording import listed
from coalescent.errors import InputError


class Picture(NamedTuple):
    """``draw`` takes the result, the Axes, and any options of its own. A report prints the ``caption``."""

    draw: Callable[..., None]
    height_inches: float = 3.8
    width_inches: float = 6.2
    caption: str = ""


Pictures = dict[str, Picture]


@singledispatch
def pictures(result: object) -> Pictures:
    """The result's pictures by kind, the default first."""
    return {}


def draw(result: object, ax: Axes | None, kind: str | None, **options: Any) -> Axes:
    offered = pictures(result)
    kind = kind or next(iter(offered), "")
    if kind not in offered:
        raise InputError(f"the kinds of picture are {listed(list(offered))}, not {kind!r}")
    if ax is None:
        size = (offered[kind].width_inches, offered[kind].height_inches)
        _, ax = require("matplotlib.pyplot", "plot").subplots(figsize=size, layout="constrained")
    offered[kind].draw(result, ax, **options)
    return ax
