"""``coalescent count``: the memoised recursion's counts, its cache, and lists of what it holds."""

import argparse
import sys
from itertools import islice
from typing import Any

from coalescent._util.checks import whole_number
from coalescent._util.digits import columns
from coalescent.cli._analysis import add_model_option, load_data
from coalescent.cli._data import add_data_options
from coalescent.cli._models import add_process_option, model_keywords
from coalescent.cli._options import add_options, keywords
from coalescent.cli._output import add_result_options, emit, save
from coalescent.errors import InputError
from coalescent.inference.provenance import DataSummary
from coalescent.samples.sample import Sample
from coalescent.workbench.recursion import Recursion

MAX_LISTED = 100_000


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add_model_option(parser)
    add_process_option(parser)
    parser.add_argument(
        "--theta", type=float, help="also give the likelihood, and the probabilities in a list"
    )
    parser.add_argument(
        "--profile", action="store_true", help="show the cache's entries, hits and memory by level"
    )
    parser.add_argument(
        "--list",
        choices=("configurations", "moves", "genealogies"),
        help="list the configurations, the edges of their graph, or the most probable genealogies",
    )
    parser.add_argument("--limit", type=int, default=100, help="the most that are listed (default: 100)")
    add_options(parser, Recursion)
    add_result_options(parser)


def run(args: argparse.Namespace) -> None:
    limit = whole_number("the limit", args.limit, 1, MAX_LISTED)
    if args.list and args.theta is None:
        raise InputError("--list needs --theta, for the probabilities")
    data = load_data(args, args.data)
    recursion = Recursion(data, **keywords(args, Recursion), **model_keywords(args))
    # The number of genealogies may have more digits than Python prints by default.
    sys.set_int_max_str_digits(0)
    fields, parts = recursion.to_dict(), [recursion.summary()]
    if args.theta is not None:
        fields |= {"theta": args.theta, "log_likelihood": recursion.log_likelihood(args.theta)}
        parts[0] += f"\nlog-likelihood {fields['log_likelihood']:.10f} at θ = {args.theta:g}"
    if args.profile:
        parts.append(_table(fields["profile"]))
    if args.list:
        fields["list"] = _listed(recursion, args.list, args.theta, limit)
        parts.append(_table(fields["list"]))
    emit(args, "\n\n".join(parts), fields, DataSummary.of(data).notes)
    save(args, {"": recursion}, [data] if isinstance(data, Sample) else [])


def _listed(recursion: Recursion, kind: str, theta: float, limit: int) -> list[dict[str, Any]]:
    if kind == "configurations":
        pairs = zip(
            recursion.configurations(), recursion.log_probabilities(theta)[:limit].tolist(), strict=False
        )
        return [
            {"root": c.root, "level": c.level, "configuration": str(c), "log_probability": p}
            for c, p in pairs
        ]
    if kind == "moves":
        return [
            {
                "root": m.source.root,
                "from": str(m.source),
                "event": str(m),
                "to": str(m.target),
                "coefficient": m.coefficient,
            }
            for m in islice(recursion.moves(theta), limit)
        ]
    return [
        {
            "root": g.moves[0].source.root,
            "log_probability": g.log_probability,
            "events": " ".join(map(str, g.moves)),
        }
        for g in islice(recursion.genealogies(theta), limit)
    ]


def _table(records: list[dict[str, Any]]) -> str:
    cells = (
        [f"{value:.10g}" if isinstance(value, float) else str(value) for value in r.values()] for r in records
    )
    return columns([list(records[0]), *cells])
