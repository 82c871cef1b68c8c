"""``coalescent ms``. It parses its own flags, since argparse takes ``-1e-3`` for an option."""

import sys
from collections.abc import Sequence

from coalescent import _core
from coalescent._util.checks import resolve_threads
from coalescent.errors import InputError
from coalescent.models.ms_command import MsCommand

# Output is made and written in pieces of about this size.
PIECE_BYTES = 2**22

USAGE = """\
usage: coalescent ms NSAM NREPS FLAGS... [--threads N]

Simulates samples with the flags and the output of Hudson's ms. Time is in 4N generations.

  -t THETA        4Nμ for the locus             -s S            exactly S sites
  -T              print the trees               -L              print the TMRCA and total length
  -p DIGITS       decimals of positions         -F K            only sites with a minor count of K or more
  -r RHO SITES    crossover                     -c F TRACT      gene conversion
  -G RATE         growth of every deme          -I D N1..ND [M] demes, their samples, and migration
  -n I SIZE       size of a deme                -g I RATE       growth of a deme
  -m I J M        one migration rate            -ma M11..MDD    the migration matrix
  -eG, -eg, -eN, -en, -eM, -em, -ema            the same from a time on, which comes first
  -es T I P       split a deme, keeping P       -ej T I J       join deme I to deme J
  -seeds A B C    repeat a run                  -f FILE         more flags from a file
  -times T1..TN   the time at which each sequence was sampled, which ms itself lacks
  tbs             in place of a number: read it from standard input for each replicate
"""


class _Values:
    """Reads the words on standard input as they are needed."""

    def __init__(self) -> None:
        self._words: list[bytes] = []
        self._unfinished, self._ended = b"", sys.stdin is None

    def peek(self, count: int) -> list[bytes]:
        while len(self._words) < count and not self._ended:
            piece = sys.stdin.buffer.read1(2**16)  # type: ignore[union-attr]
            self._words += (self._unfinished + piece).removeprefix(b"\xef\xbb\xbf").split()
            self._ended = not piece
            self._unfinished = self._words.pop() if piece[-1:].strip() and self._words else b""
            if len(self._unfinished) > 1000:
                raise InputError("standard input holds a word that is too long to be a tbs value")
        return self._words

    def take(self, rows: int, width: int) -> tuple[int, bytes]:
        """Takes up to so many whole rows: those that have arrived, or else the next."""
        rows = min(rows, len(self.peek(width)) // width)
        if rows == 0 and self._words:
            raise InputError(f"standard input ends within a row of tbs values: {len(self._words)} of {width}")
        taken = b" ".join(self._words[: rows * width])
        del self._words[: rows * width]
        return rows, taken


def _settle_structure(words: list[str], values: _Values) -> tuple[list[str], list[int]]:
    """Gives the numbers of sequences, replicates and demes their first ``tbs`` value, and lists those."""
    places = [place for place, word in enumerate(words) if word == "tbs"]
    first = values.peek(len(places))
    if len(first) < len(places):
        raise InputError(
            f"tbs needs {len(places)} values a replicate on standard input, but there are {len(first)}"
        )
    words, columns = words.copy(), []
    for column, place in enumerate(places):
        if place < 2 or words[place - 1] == "-I" or words[place - 2] == "-ema":
            words[place] = first[column].decode(errors="replace")
            columns.append(column)
    return words, columns


def main(arguments: Sequence[str]) -> None:
    words, threads, values = list(arguments), resolve_threads(None), _Values()
    if "-h" in words or "--help" in words:
        print(USAGE, end="")
        return
    if "--threads" in words:
        place = words.index("--threads")
        number = "".join(words[place + 1 : place + 2])
        threads = resolve_threads(int(number) if number.isdecimal() else 0)
        del words[place : place + 2]
    settled, fixed_columns = _settle_structure(words, values)
    command = MsCommand.parse(settled)
    if command.replicates is None:
        raise InputError("ms needs the sample size and then the number of replicates, as in 'ms 10 100 -t 5'")
    if not {"-t", "-s", "-T", "-L"}.intersection(command.flags):
        raise InputError("nothing would be printed; give -t, -s, -T or -L")
    simulator = _core.Simulator(command.sample_size, command.flags, command.seed, 0)
    if names := set(simulator.parameters) - {"tbs"}:
        raise InputError(f"{{{min(names)}}} is not a number; to read values from standard input, write tbs")

    # The first lines wait for the first replicate, so that a model which cannot run prints nothing.
    header = f"ms {' '.join(words)} \n{' '.join(map(str, command.seeds))}\n".encode(errors="surrogateescape")
    done, count, width, text = 0, 1, words.count("tbs"), bytearray()
    while done < command.replicates:
        count, tokens = min(count, command.replicates - done), b""
        if width:
            count, tokens = values.take(count, width)
        if count == 0:
            break
        length = simulator.text((done, count), tokens, fixed_columns, threads, text)
        sys.stdout.buffer.writelines([header, memoryview(text)[:length]])
        header, done = b"", done + count
        count = max(threads, min(8 * count, PIECE_BYTES * count // length))
    sys.stdout.buffer.write(header)
