"""Rows of sequences as they were given, checked and coded. The rules here hold for every format."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from coalescent._util.arrays import Alleles, Flags, Integers, Positions, freeze
from coalescent._util.wording import listed, quoted
from coalescent.alignments.calls import Calls, Zygosity
from coalescent.alignments.labels import unified
from coalescent.errors import InputError

BASES = "ACGT"
BINARY = "01"
# A cell has a bit for each allele that it may be. A gap has one more, which tells it from an unknown base.
MISSING = 15
GAP = 31
# The letter of each cell up to MISSING.
LETTERS = "!ACMGRSVTWYHKDBN"
MAX_ROWS = 1_000_000
MAX_SEQUENCES = 1_000_000_000
MAX_POSITION = 10**15
MAX_CELLS = 600_000_000
# This ends a note, and is taken off once the length is given.
ASKS_FOR_LENGTH = " Values per site need the length of the locus: --length (in Python, length=)."

# The first and the last position.
Region = tuple[float, float]

_Item = TypeVar("_Item")
_AS_FIRST_ROW, _ILLEGAL = 32, 64


def _codes(alleles: dict[str, int]) -> bytes:
    meaning = alleles | dict.fromkeys("?NX", MISSING) | {"-": GAP, ".": _AS_FIRST_ROW}
    return bytes(meaning.get(chr(byte).upper(), _ILLEGAL) if byte < 128 else _ILLEGAL for byte in range(256))


# Inosine, which stands in degenerate primers, pairs with any base.
CELLS = {letter: cell for cell, letter in enumerate(LETTERS) if cell} | {"U": 8, "I": MISSING}
_CODES = {BASES: _codes(CELLS), BINARY: _codes({"0": 1, "1": 2})}


def is_known(cells: Alleles) -> Flags:
    """Whether each cell is a single allele."""
    return np.asarray(cells & (cells - np.uint8(1)) == 0)


def allele_indices(cells: Alleles) -> Alleles:
    """Each known cell as an index into its alphabet."""
    return np.asarray((cells >> 1) - (cells >> 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Coded:
    """Rows of nucleotides that a reader has already turned into cells."""

    cells: Alleles


@dataclass(frozen=True, eq=False)
class Rows:
    """What every reader yields for each locus. Whatever the file does not give is ``None``."""

    sequences: Sequence[str] | ArrayLike | Coded
    names: Sequence[str] | None = None
    counts: ArrayLike | None = None
    positions: ArrayLike | None = None
    populations: Sequence[str] | None = None
    notes: tuple[str, ...] = ()
    # Whether the columns are only some sites of the locus, as 0/1 data always are; and its length if so.
    sites_only: bool = False
    length: int | None = None
    # The root that the file states.
    root: str | None = None
    # The name of the locus, in a format that may have several.
    locus: str | None = None
    # These are as in Alignment.
    groups: Mapping[str, str] | None = None
    inheritance: str | None = None
    dates: Sequence[str] | None = None
    date_unit: str = "years"
    calls: Calls | None = None
    region: Region | None = None
    region_share: float | None = None
    located: bool = False
    origin: int = 1
    unlisted_bases: tuple[int, ...] | None = None
    widths: Integers | None = None
    excluded: Flags | None = None
    representative: Flags | None = None
    lists_all_called: bool = False


@dataclass(frozen=True, eq=False)
class Alignment:
    """Every row and column that was given, with gaps and ambiguity codes as they were read.

    Attributes
    ----------
    groups
        The group of each population, where they are nested.
    root, inheritance, dates, date_unit
        What the file states, which options may override. Dates are text until they are needed.
    calls
        The genotypes, if the file has them.
    zygosity, pools_ploidy
        The evidence on ploidy of all the loci that were read together, and whether this one shares in it.
    length
        That of the whole locus, if the file tells it, before any region is taken.
    located, origin
        Whether the positions are places in a longer sequence rather than mere numbers, and its first place.
    unlisted_bases
        The invariant sites with A, C, G and T that have no column, if the file counts them.
    widths
        The sites that each column stands for: one, but for a block of invariant sites.
    excluded
        The columns that the file itself rules out.
    representative
        The columns whose missing calls tell how well the unlisted sites were sequenced.
    lists_all_called
        Whether a site without a column was not sequenced, rather than invariant.
    region, region_share
        The region that was read, and its share of the locus where the positions do not give its length.
    """

    cells: Alleles
    alphabet: str
    names: tuple[str, ...]
    counts: Integers
    positions: Positions
    populations: tuple[str, ...] | None
    notes: tuple[str, ...]
    length: int | None
    root: str
    has_counts: bool
    located: bool
    origin: int
    unlisted_bases: tuple[int, ...] | None
    widths: Integers
    excluded: Flags
    representative: Flags
    lists_all_called: bool
    region: Region | None
    region_share: float | None
    groups: Mapping[str, str] | None
    inheritance: str | None
    dates: Sequence[str] | None
    date_unit: str
    calls: Calls | None
    zygosity: Zygosity | None = None
    pools_ploidy: bool = True

    def __post_init__(self) -> None:
        freeze(*vars(self).values())


def align(rows: Rows) -> Alignment:
    """Checks and codes the rows, which are either aligned strings or a 0/1 matrix."""
    given = rows.sequences.cells if isinstance(rows.sequences, Coded) else rows.sequences
    if isinstance(given, np.ndarray) and given.ndim == 1:
        given = given.tolist()
    if isinstance(given, str | bytes) or not (isinstance(given, Sequence) or np.ndim(given) == 2):
        raise InputError("a sample needs a list of aligned strings or of 0/1 rows; for a file, use read()")
    size = len(given) if isinstance(given, Sequence) else np.shape(given)[0]
    if size == 0:
        raise InputError("there are no sequences")
    check_rows(size)
    names = tuple(map(str, range(1, size + 1) if rows.names is None else rows.names))
    if len(names) != size:
        raise InputError(f"there are {size:,} rows but {len(names):,} names")

    if isinstance(rows.sequences, Coded):
        cells, alphabet = rows.sequences.cells, BASES
    elif isinstance(given, Sequence) and all(isinstance(row, str) for row in given):
        cells, alphabet = _code_strings([str(row) for row in given], names)
    else:
        cells, alphabet = _code_matrix(given), BINARY

    counts = np.ones(size, np.int64)
    if rows.counts is not None:
        counts = _whole_numbers("counts", rows.counts, size, "row", MAX_SEQUENCES)
    if counts.sum() > MAX_SEQUENCES:
        raise InputError(f"the counts add up to {counts.sum():,}; the limit is {MAX_SEQUENCES:,}")
    positions = _positions(rows.positions, cells)
    populations, notes = None, rows.notes
    if rows.populations is not None:
        populations, respelled = unified(rows.populations)
        notes += respelled
    if populations is not None and len(populations) != size:
        raise InputError(f"there are {size:,} rows but {len(populations):,} population labels")

    columns, sites_only = cells.shape[1], rows.sites_only or alphabet == BINARY
    root = rows.root or ("zeros" if alphabet == BINARY else "unknown")
    if not sites_only and _lacks_invariant_sites(cells):
        sites_only = True
        notes += (
            "Nearly every column varies, so these were taken to be only the variable sites of the locus."
            + ASKS_FOR_LENGTH,
        )
    if twice := [quoted(name) for name, _ in _repeated(list(zip(names, populations or names, strict=True)))]:
        notes += (f"Rows with the same name were kept as separate sequences: {listed(twice)}.",)
    are_numbers = np.array_equal(positions, np.arange(1, columns + 1))
    return Alignment(
        cells=cells,
        alphabet=alphabet,
        names=names,
        counts=counts,
        positions=positions,
        populations=populations,
        notes=notes,
        length=rows.length if sites_only else columns,
        root=root,
        has_counts=rows.counts is not None,
        located=rows.located or (positions.dtype.kind == "i" and not are_numbers),
        origin=rows.origin,
        unlisted_bases=rows.unlisted_bases,
        widths=np.ones(columns, np.int64) if rows.widths is None else rows.widths,
        excluded=np.zeros(columns, bool) if rows.excluded is None else rows.excluded,
        representative=np.ones(columns, bool) if rows.representative is None else rows.representative,
        lists_all_called=rows.lists_all_called,
        region=rows.region,
        region_share=rows.region_share,
        groups=rows.groups,
        inheritance=rows.inheritance,
        dates=rows.dates,
        date_unit=rows.date_unit,
        calls=rows.calls,
    )


def _lacks_invariant_sites(cells: Alleles) -> bool:
    """Whether so many columns vary that the invariant ones must have been removed.

    A whole locus could be as variable only if most sites had mutated often, and then most would have a third
    base. A handful of cells is evidence of nothing.
    """
    columns = cells.shape[1]
    least = 0.8 * columns if columns >= 20 else columns
    if columns < 3 or cells.size < 60 or (~is_known(np.bitwise_or.reduce(cells, axis=0))).sum() < least:
        return False
    bases = np.bitwise_count(np.bitwise_or.reduce(cells * (cells < MISSING), axis=0))
    return bool((bases > 1).sum() >= least and 2 * (bases > 2).sum() <= columns)


def _positions(given: ArrayLike | None, cells: Alleles) -> Positions:
    """Whole numbers, or fractions of the locus as from ms, which may repeat once they are rounded."""
    size = cells.shape[1]
    if given is None:
        return np.arange(1, size + 1, dtype=np.int64)
    is_floats = isinstance(given, np.ndarray) and given.dtype.kind == "f" and given.shape == (size,)
    if is_floats and np.array_equal(np.clip(np.asarray(given), 0, 1), np.asarray(given)):
        return np.array(given, np.float64)
    positions = _whole_numbers("positions", given, size, "column", MAX_POSITION)
    if (np.diff(positions) <= 0).any() and (twice := _repeated(positions.tolist())):
        raise InputError(f"several columns have the same position: {listed(twice)}")
    return positions


def check_rows(number: int, columns: int = 0) -> None:
    if number * columns > MAX_CELLS:
        raise InputError(f"there are more than {MAX_CELLS:,} rows times columns, which is the limit")
    if number > MAX_ROWS:
        raise InputError(f"there are more than {MAX_ROWS:,} rows, which is the limit")


def _repeated(items: Sequence[_Item]) -> list[_Item]:
    return [item for item, times in Counter(items).items() if times > 1]


def _code_strings(sequences: list[str], names: tuple[str, ...]) -> tuple[Alleles, str]:
    sequences = ["".join(sequence.split()) for sequence in sequences]
    lengths = [len(sequence) for sequence in sequences]
    usual = Counter(lengths).most_common(1)[0][0]
    odd = [row for row, length in enumerate(lengths) if length != usual]
    if odd:
        raise InputError(
            f"unequal lengths: {quoted(names[odd[0]])} has {lengths[odd[0]]} columns, but "
            f"{'the others' if len(odd) == 1 else 'others'} have {usual}; align the sequences first"
        )
    if usual == 0:
        raise InputError("the sequences are empty")

    # The replacement is an illegal symbol of one byte, so that columns keep their places.
    symbols = "".join(sequences).replace("?", "X").encode("ascii", "replace").replace(b"?", b"!")
    has_digits = b"0" in symbols or b"1" in symbols
    binary = has_digits and not any(base in symbols for base in b"ACGTUacgtu")
    alphabet = BINARY if binary else BASES
    cells = np.frombuffer(symbols.translate(_CODES[alphabet]), np.uint8).reshape(len(sequences), usual)
    highest = cells.max()
    if highest == _ILLEGAL:
        row, column = divmod(int(cells.argmax()), usual)
        raise InputError(
            f"sequence {quoted(names[row])} has {sequences[row][column]!r} in column {column + 1}, which is "
            + ("not 0, 1 or a missing value" if binary else "not a nucleotide, an ambiguity code or a gap")
        )
    if highest == _AS_FIRST_ROW:
        if cells[0].max() == _AS_FIRST_ROW:
            raise InputError(
                f"the first sequence has '.' in column {cells[0].argmax() + 1}, but '.' means "
                "'as in the first sequence'; write gaps as '-'"
            )
        cells = np.where(cells == _AS_FIRST_ROW, cells[0], cells)
    return cells, alphabet


def _code_matrix(rows: object) -> Alleles:
    try:
        matrix = np.asarray(rows)
    except ValueError:
        raise InputError("the rows have unequal lengths") from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or np.ma.is_masked(rows):
        raise InputError("the rows must be all aligned strings, or all lists of the numbers 0 and 1")
    wrong = (matrix != 0) & (matrix != 1)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(f"row {row + 1}, column {column + 1} holds {matrix[row, column]}, not 0 or 1")
    return matrix.astype(np.uint8, order="C") + np.uint8(1)


def _whole_numbers(name: str, values: ArrayLike, size: int, unit: str, most: int) -> Integers:
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be whole numbers from 0 to {most:,}") from None
    if numbers.shape != (size,):
        raise InputError(f"{name} must be a list of {size:,} numbers, one for each {unit}")
    right = (numbers >= 0) & (numbers <= most) & (numbers == np.floor(numbers))
    if not right.all():
        index = right.argmin()
        raise InputError(
            f"{name} must be whole numbers from 0 to {most:,}, but {unit} {index + 1} has {numbers[index]:g}"
        )
    return numbers.astype(np.int64)
