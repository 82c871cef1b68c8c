"""``coalescent reg``: the flags, files and numbers of ABCreg."""

import argparse
import gzip
import os
import sys

from coalescent._util.checks import number_between, whole_number
from coalescent._util.files import check_output, replacing
from coalescent.cli._output import print_notes

# Read when numpy and Arrow load. In a run this short, BLAS's idle threads and the clearing of huge pages take
# a third of the time.
SHORT_RUN = {
    "OPENBLAS_NUM_THREADS": "1",
    "NUMPY_MADVISE_HUGEPAGE": "0",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-p", required=True, metavar="PRIOR", help="simulations: parameters, then statistics")
    parser.add_argument("-d", required=True, metavar="DATA", help="the statistics of each observation")
    parser.add_argument("-P", required=True, type=int, metavar="N", help="the number of parameters")
    parser.add_argument("-S", required=True, type=int, metavar="N", help="the number of statistics")
    parser.add_argument(
        "-t", required=True, type=float, metavar="TOLERANCE", help="the share of rows to accept"
    )
    parser.add_argument("-b", required=True, metavar="BASE", help="writes BASE.0.post.gz, BASE.1.post.gz, …")
    parser.add_argument("-m", type=int, metavar="ROWS", help="read only the first rows of PRIOR")
    transforms = parser.add_mutually_exclusive_group()
    for flag, name, text in (
        ("-L", "log", "log"),
        ("-T", "tangent", "tangent"),
        ("-B", "both", "log, then tangent"),
    ):
        transforms.add_argument(
            flag, dest="transform", action="store_const", const=name, help=f"transform: {text}"
        )
    parser.add_argument(
        "--adjust-all", action="store_true", help="also adjust a column that looks like a model index"
    )
    parser.add_argument(
        "--extrapolate", action="store_true", help="go on when an observation is far outside PRIOR"
    )
    parser.add_argument(
        "--force", action="store_true", help="let a posterior replace a file of sequence data"
    )


def run(args: argparse.Namespace) -> None:
    if "numpy" not in sys.modules:
        os.environ.update(SHORT_RUN | dict(os.environ))
    from coalescent.compat.abcreg import model_columns, posteriors
    from coalescent.compat.number_files import read_numbers

    count, width = whole_number("-P", args.P, 1), whole_number("-S", args.S, 1)
    tolerance = number_between("the tolerance", args.t, 1e-30, 1)
    observed = read_numbers(args.d, width, f"-S {width}", free_form=True)
    ending = f"{args.transform}.post.gz" if args.transform else "post.gz"
    paths = [f"{args.b}.{number}.{ending}" for number in range(len(observed))]
    for path in paths:
        check_output(path, args.p, args.d)
        if os.path.exists(path):
            from coalescent.io.outputs import protect_data

            # An earlier posterior of model indices reads as a table of 0 and 1.
            protect_data(path, "table", force=args.force)
    most = None if args.m is None else whole_number("-m", args.m, 1)
    table = read_numbers(args.p, count + width, f"-P {count} -S {width}", most)
    labels = [] if args.adjust_all else model_columns(table[:, :count])
    line = "\t".join(["%g"] * count) + "\n"
    results = posteriors(
        table[:, :count], table[:, count:], observed, tolerance, args.transform, labels, args.extrapolate
    )
    # Nothing is written until every observation has its answer.
    contents = [
        gzip.compress((line * len(rows) % tuple(rows.ravel().tolist())).encode(), 1, mtime=0)
        for rows in results
    ]
    for path, content in zip(paths, contents, strict=True):
        with replacing(path) as partial:
            partial.write_bytes(content)
    print_notes(
        f"parameter {place + 1} looks like a model index, so it is not adjusted (--adjust-all does as "
        "ABCreg does)"
        for place in labels
    )
