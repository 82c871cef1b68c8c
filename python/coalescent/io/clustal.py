"""Clustal alignments."""

import io

from coalescent.alignments.alignment import Rows, check_rows
from coalescent.errors import InputError


def parse(text: str) -> Rows:
    from Bio.AlignIO.ClustalIO import ClustalIterator

    # Conservation lines go, since editors trim them and Biopython then rejects the file.
    lines = ["" if line[:1].isspace() else line for line in text.lstrip().split("\n")[1:]]
    check_rows(max(map(len, (block.split("\n") for block in "\n".join(lines).split("\n\n")))))
    try:
        records = next(ClustalIterator(io.StringIO("\n".join(["CLUSTAL", *lines, ""]))))
    except StopIteration:
        raise InputError("the Clustal file has no sequences") from None
    except (ValueError, AssertionError, IndexError) as error:
        raise InputError(f"the Clustal blocks do not fit together: {str(error)[:200]}") from None
    return Rows([str(record.seq) for record in records], [record.id for record in records])
