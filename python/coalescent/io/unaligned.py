"""Aligns downloads of one gene, which start and end in different places but are otherwise nearly the same."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from coalescent._util.progress import progress_bar
from coalescent.alignments.alignment import check_rows

LEAST_OVERLAP, LEAST_IDENTITY = 30, 0.9
# Exact matches of this length cut a pair of sequences into pieces, since aligning takes quadratic time.
_ANCHOR, _ANCHOR_STEP = 20, 40
_MOST_CELLS = 25_000_000
_COMPLEMENTS = str.maketrans("ACGTRYKMBVDH", "TGCAYRMKVBHD")

# The start and end in the reference, and the start and end in the row, of each stretch without gaps.
_Match = list[tuple[int, int, int, int]]


def aligned(sequences: list[str]) -> tuple[list[str], int] | None:
    """The rows with gaps put in, and how many were reversed; None unless every row matches closely.

    Each row is aligned to the longest, which grows by whatever a row has beyond its ends.
    """
    rows = [each.upper().replace("U", "T").replace("-", "").strip("N?") for each in sequences]
    distinct = sorted(dict.fromkeys(rows), key=len, reverse=True)
    if len(distinct[-1]) < LEAST_OVERLAP or any(each.strip("ACGTRYKMSWBVDHNI?") for each in distinct):
        return None
    reference, shift = distinct[0], 0
    placed: dict[str, tuple[str, _Match]] = {}
    with progress_bar("Aligning") as progress:
        while waiting := [row for row in distinct if row not in placed]:
            for row in waiting:
                if found := _placed(reference, row):
                    own, match = found
                    before = max(match[0][2] - match[0][0], 0)
                    after = max(len(own) - match[-1][3] - (len(reference) - match[-1][1]), 0)
                    placed[row] = own, [(a - shift, b - shift, c, d) for a, b, c, d in match]
                    reference, shift = own[:before] + reference + own[len(own) - after :], shift + before
                if progress:
                    progress(len(placed) / len(distinct))
            if not any(row in placed for row in waiting):
                return None
    check_rows(len(rows), len(reference))
    laid = dict(zip(placed, _laid_out(list(placed.values()), shift, len(reference)), strict=True))
    return [laid[row] for row in rows], sum(placed[row][0] != row for row in rows)


def _placed(reference: str, row: str) -> tuple[str, _Match] | None:
    """The row, on the strand that matches, and where it does."""
    strands = [row, row.translate(_COMPLEMENTS)[::-1]]
    anchors = [list(_anchors(reference, row))]
    anchors.append([] if anchors[0] else list(_anchors(reference, strands[1])))
    for own, points in sorted(zip(strands, anchors, strict=True), key=lambda pair: not pair[1]):
        if (match := _matched(reference, own, points)) and _is_close(reference, own, match):
            return own, match
    return None


def _anchors(reference: str, row: str) -> Iterator[tuple[int, int]]:
    """Places in both, in order, where a word of the row occurs in the reference just once."""
    least = 0
    for place in range(0, len(row) - _ANCHOR + 1, _ANCHOR_STEP):
        word = row[place : place + _ANCHOR]
        found = reference.find(word, least)
        if found >= 0 and reference.find(word, found + 1) < 0 and "N" not in word:
            yield found, place
            least = found + _ANCHOR


def _matched(reference: str, row: str, anchors: list[tuple[int, int]]) -> _Match | None:
    match: _Match = []
    corners = [(0, 0), *anchors, (len(reference), len(row))]
    for index, ((start, own_start), (end, own_end)) in enumerate(pairwise(corners)):
        is_first, is_last = index == 0, index == len(anchors)
        # At an end, only as much of one sequence matters as the other could cover.
        reach = 2 * min(end - start, own_end - own_start) + _ANCHOR
        if anchors and is_first:
            start, own_start = max(start, end - reach), max(own_start, own_end - reach)
        elif anchors and is_last:
            end, own_end = min(end, start + reach), min(own_end, own_start + reach)
        one, two = reference[start:end], row[own_start:own_end]
        if len(one) * len(two) > _MOST_CELLS:
            return None
        match += [
            (start + a, start + b, own_start + c, own_start + d)
            for a, b, c, d in _piece(one, two, is_first, is_last)
        ]
    return match


def _piece(one: str, two: str, is_first: bool, is_last: bool) -> _Match:
    if not one or not two:
        return []
    if len(one) == len(two) and not (is_first or is_last) and sum(map(str.__ne__, one, two)) <= 2:
        return [(0, len(one), 0, len(two))]
    ones, twos = _aligner(is_first, is_last).align(one, two)[0].aligned.tolist()
    return [(a, b, c, d) for (a, b), (c, d) in zip(ones, twos, strict=True)]


@cache
def _aligner(is_first: bool, is_last: bool) -> Any:
    """Gaps are free at the ends of the whole sequences."""
    from Bio.Align import PairwiseAligner

    aligner = PairwiseAligner(match_score=2, mismatch_score=-3, open_gap_score=-8, extend_gap_score=-1)
    aligner.wildcard = "N"
    if is_first:
        aligner.left_gap_score = 0
    if is_last:
        aligner.right_gap_score = 0
    return aligner


def _is_close(reference: str, row: str, match: _Match) -> bool:
    """An indel counts as one difference, and unmatched ends that face each other count base by base."""
    overlap = differences = 0
    for start, end, own_start, own_end in match:
        one, two = reference[start:end], row[own_start:own_end]
        overlap += len(two) - max(one.count("N"), two.count("N"))
        if one != two:
            differences += sum(a != b and a in "ACGT" and b in "ACGT" for a, b in zip(one, two, strict=True))
    differences += sum(before[1] != after[0] or before[3] != after[2] for before, after in pairwise(match))
    facing = min(match[0][0], match[0][2]) + min(len(reference) - match[-1][1], len(row) - match[-1][3])
    return overlap >= LEAST_OVERLAP and differences + facing <= (1 - LEAST_IDENTITY) * (overlap + facing)


def _laid_out(placed: list[tuple[str, _Match]], shift: int, length: int) -> Iterator[str]:
    """The rows under the reference, with room for the longest insertion at each place."""
    layouts = []
    room: dict[int, int] = defaultdict(int)
    for row, match in placed:
        pieces, insertions = [row[: match[0][3]]], {}
        for (_, end, _, own_end), (start, _, own_start, own_stop) in pairwise(match):
            if own_start > own_end:
                insertions[end + shift] = row[own_end:own_start]
                room[end + shift] = max(room[end + shift], own_start - own_end)
            pieces += ["-" * (start - end), row[own_start:own_stop]]
        first = match[0][0] + shift - match[0][2]
        text = "".join([*pieces, row[match[-1][3] :]])
        layouts.append((("?" * first + text).ljust(length, "?"), insertions, first, first + len(text)))
    places = sorted(room)
    for text, insertions, first, last in layouts:
        pieces = [text[start:end] for start, end in pairwise([0, *places, length])]
        for index, place in enumerate(places):
            pieces[index] += insertions.get(place, "").ljust(
                room[place], "-" if first < place < last else "?"
            )
        yield "".join(pieces)
