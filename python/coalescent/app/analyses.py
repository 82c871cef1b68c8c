"""The analyses that the app offers, and how each is run on what the page asks for."""

import argparse
import io
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import coalescent as co
from coalescent._util.checks import resolve_seed
from coalescent.abc.examples import EXAMPLES, example
from coalescent.app.controls import CONTROLS, Control, controls_of, parsed
from coalescent.cli import abc as abc_command
from coalescent.descriptive.overview import Overview
from coalescent.output.reporting.apart import apart, together
from coalescent.output.reporting.data import data_section
from coalescent.output.reporting.section import Section, sections_of
from coalescent.output.reports import sections_about
from coalescent.results.display import Displayed


@dataclass(frozen=True)
class Analysis:
    """``command`` does the same in a terminal. ``more`` are the controls that are not keywords of the
    ``function``, and ``but`` those keywords that it should not offer.
    """

    title: str
    command: str
    function: Callable[..., Any]
    more: tuple[str, ...] = ()
    but: tuple[str, ...] = ()
    takes_loci: bool = False
    takes_data: bool = True

    @property
    def controls(self) -> list[Control]:
        return controls_of(self.function, self.more, self.but, reads=self.takes_data)


_APART, _ALLELES = ("by_population",), ("by_population", "model")
# By heading in the menu, and then by name.
MENU = {
    "Everything": {
        "report": Analysis("Full report", "report", co.analyse, ("by_population", "skip"), takes_loci=True)
    },
    "What the data hold": {
        "check": Analysis("What was read", "check", Overview),
        "describe": Analysis("Diversity, tests and structure", "describe", co.describe, takes_loci=True),
        "network": Analysis("Haplotype network", "network", co.network),
        "tree": Analysis("Gene tree", "tree", co.TreeDiagram),
    },
    "θ, history and ages": {
        "mle": Analysis("θ, and growth", "mle", co.mle, _ALLELES, takes_loci=True),
        "posterior": Analysis("Posterior of θ", "posterior", co.posterior, _ALLELES, takes_loci=True),
        "skyline": Analysis("Size through time", "skyline", co.skyline, _APART, takes_loci=True),
        "ancestry": Analysis(
            "Ages of ancestors and mutations", "ancestry", co.ancestry, _APART, takes_loci=True
        ),
        "migration": Analysis("Gene flow, and a split", "migration", co.migration, takes_loci=True),
        "abc": Analysis("Choice of model, by ABC", "", example, ("study",)),
    },
    "Methods": {
        "likelihood": Analysis(
            "Likelihood of one θ",
            "likelihood",
            co.likelihood,
            _ALLELES,
            ("sizes", "demography"),
            takes_loci=True,
        ),
        "count": Analysis(
            "Exact counts and cache profile", "count", co.Recursion, ("model",), ("sizes", "demography")
        ),
        "race": Analysis("Race of proposals", "compare", co.compare, ("model",), ("sizes", "demography")),
        "benchmark": Analysis("Benchmark on simulated data", "benchmark", co.benchmark, takes_data=False),
    },
}
ANALYSES = {name: analysis for group in MENU.values() for name, analysis in group.items()}


@dataclass(frozen=True)
class Request:
    """What the page asks for.

    ``sources`` has the data by name, as a file or as its content. ``values`` has each control's value as the
    page gave it, and ``files`` every file that such a value may name.
    """

    analysis: str
    sources: Mapping[str, Path | bytes]
    values: Mapping[str, object]
    files: Mapping[str, Path]


def _opened(name: str, source: Path | bytes) -> io.BytesIO:
    """In messages the data then have the name that the page shows."""
    file = io.BytesIO(source if isinstance(source, bytes) else source.read_bytes())
    file.name = name
    return file


def run(request: Request, show: Callable[[Section], object], progress: Callable[..., object]) -> str | None:
    """Shows each section as it is done, and returns the command that repeats them."""
    analysis = ANALYSES[request.analysis]
    values = dict(request.values)
    if CONTROLS["random_seed"] in analysis.controls and not str(values.get("random_seed") or "").strip():
        values["random_seed"] = str(resolve_seed(None))
    given = parsed(analysis.function, analysis.controls, values, request.files)
    if request.analysis == "abc":
        sections = _study(given.own.get("study", EXAMPLES[0]), request.sources, given.reading)
    elif not analysis.takes_data:
        sections = sections_of(analysis.function(**given.keywords))
    else:
        files = [_opened(name, source) for name, source in request.sources.items()]
        if not analysis.takes_loci and len(files) > 1:
            raise co.InputError("this analysis takes one locus, so choose one file")
        loci = (
            co.read_loci(files, **given.reading)
            if analysis.takes_loci
            else [co.read(files[0], **given.reading)]
        )
        if request.analysis == "report":
            co.analyse(loci, callback=show, **given.keywords, **given.own)
            sections = []
        else:
            callback = {"callback": progress} if request.analysis == "race" else {}
            sections = _answer(partial(analysis.function, **given.keywords, **callback), loci, **given.own)
    for section in sections:
        show(section)
    names = list(request.sources) if analysis.takes_data else []
    return shlex.join(["coalescent", analysis.command, *names, *given.words]) if analysis.command else None


def _answer(
    function: Callable[[Any], Displayed], loci: list[co.Sample], by_population: bool = False, model: str = ""
) -> list[Section]:
    """The answer comes before what was read, so that its figures are in view."""

    def analysis(_: str, data: co.Sample | co.Loci) -> Displayed:
        if model != "infinite-alleles":
            return function(data)
        samples = data.samples if isinstance(data, co.Loci) else [data]
        if any(each.dates for each in loci):
            raise co.InputError(
                "the infinite-alleles model cannot use sampling dates; --dates none ignores them"
            )
        counts = [each.alleles() for each in samples if isinstance(each, co.Sample)]
        return function(counts if len(counts) > 1 else counts[0])

    data = together(loci)
    sections = [apart(data, analysis)] if by_population else sections_of(analysis("", data))
    return sections if sections[0].name == "data" else [*sections, data_section(loci)]


def _study(name: str, sources: Mapping[str, Path | bytes], reading: dict[str, Any]) -> Sequence[Section]:
    """A bundled study. A study file can name code and other files, so the page cannot bring its own."""
    with TemporaryDirectory() as folder:
        if name == EXAMPLES[0]:
            study = example(folder)
        else:
            paths = [Path(folder, f"locus{number}") for number in range(1, len(sources) + 1)]
            for path, (label, source) in zip(paths, sources.items(), strict=True):
                path.write_bytes(_opened(label, source).getvalue())
            study = example(folder, name, paths, **reading)
        parser = argparse.ArgumentParser()
        abc_command.configure(parser)
        found = abc_command._analyse(parser.parse_args(["run", str(study), "--no-save"]), co.abc.Study(study))
    return sections_about(found.results, [], found.notes)
