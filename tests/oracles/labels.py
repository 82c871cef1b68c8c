"""Finds the labels of a figure that overlap or leave the canvas, by watching what is drawn."""

import warnings
from unittest import mock

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

# A text's box has room for ascenders and descenders, so boxes may meet by this many pixels.
SLACK = 0.75


def drawn_labels(figure):
    """Each label that is drawn, with the four corners of its box, turned as it is."""
    canvas, drawn, draw = FigureCanvasAgg(figure), {}, Text.draw

    def watched(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            drawn[id(text)] = text.get_text(), _corners(text, renderer)

    with warnings.catch_warnings(), mock.patch.object(Text, "draw", watched):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas.draw()
    return list(drawn.values())


def _corners(text, renderer):
    box, angle = Text.get_window_extent(text, renderer), text.get_rotation()
    middle, size = box.get_points().mean(axis=0), box.size
    if angle % 90:
        text.set_rotation(0)
        size = Text.get_window_extent(text, renderer).size
        text.set_rotation(angle)
    upright = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (size / 2 - SLACK)
    return middle + Affine2D().rotate_deg(angle if angle % 90 else 0).transform(upright)


def _meet(first, second):
    """Two rectangles are apart if their shadows are, along a side of either."""
    sides = [box[corner] - box[0] for box in (first, second) for corner in (1, 3)]
    return all(
        (first @ side).max() > (second @ side).min() < (second @ side).max() > (first @ side).min()
        for side in sides
    )


def faults(figure):
    labels = drawn_labels(figure)
    boxes = np.array([box for _, box in labels]).reshape(-1, 4, 2)
    low, high = boxes.min(axis=1), boxes.max(axis=1)
    outside = (low < 0).any(axis=1) | (high > figure.bbox.size).any(axis=1)
    near = np.triu(((low[:, None] < high) & (high[:, None] > low)).all(axis=2), 1)
    return [f"{labels[index][0]!r} leaves the canvas" for index in np.flatnonzero(outside)] + [
        f"{labels[a][0]!r} overlaps {labels[b][0]!r}"
        for a, b in np.argwhere(near)
        if _meet(boxes[a], boxes[b])
    ]
