"""Writes a study file to start from: the tutorial, or a usual model that is fitted to the user's data."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from coalescent._util.checks import truth
from coalescent._util.files import PathLike, read_text, write_text
from coalescent._util.wording import listed
from coalescent.abc.fits.rejection import one_of
from coalescent.abc.models.comparable import comparable
from coalescent.abc.models.observed import chosen_sizes, read_samples
from coalescent.abc.study import BUNDLED, FILE_OPTIONS
from coalescent.abc.tables.storage import as_path
from coalescent.errors import InputError
from coalescent.samples.sample import Sample
from coalescent.simulation.statistics import summarise

EXAMPLES = ("tutorial", "migration", "bottleneck", "growth")
# A study is given as many simulations as take about this long on one core, within limits.
MICROSECONDS = 60e6
ABOUT = """\
#
# A locus's n, n1, n2 and relative_length are taken from the data. The ranges of the priors were set around
# the data's diversity. Change them to suit what you know, and remove the table's folder when you do.
version = 1
seed = 1
simulations = """


def example(
    folder: PathLike,
    study: str = "tutorial",
    data: PathLike | Sequence[PathLike] | None = None,
    *,
    populations: Sequence[str] | None = None,
    recombination: bool | None = None,
    **options: Any,
) -> Path:
    """Writes ``STUDY.toml`` in the folder, and returns its path.

    Parameters
    ----------
    study
        ``tutorial``, which comes with its data; ``migration``, ``bottleneck`` or ``growth``.
    data
        A file or a pattern such as ``loci/*.fasta``, or a list of them. Each locus is independent.
    populations
        The labels to use: two for ``migration``, and otherwise those to pool.
    recombination
        Whether the models recombine within a locus. By default they do if there are several loci, or if a
        locus is declared autosomal or X-linked.
    options
        Those of `coalescent.read`, such as ``population_map``.
    """
    one_of("the study", study, EXAMPLES)
    home = as_path(folder)
    if study == "tutorial":
        if data is not None or populations is not None or recombination is not None or options:
            raise InputError(
                f"the tutorial has its own data; for yours choose the study {listed(EXAMPLES[1:])}"
            )
        texts = {home / file.name: read_text(file) for file in sorted(BUNDLED.glob("tutorial.*"))}
    elif data is None:
        raise InputError(
            f"the study {study} takes its sample sizes from your data; give them with --data (data=)"
        )
    else:
        sources = [as_path(each) for each in (data if isinstance(data, list | tuple) and data else [data])]
        samples = read_samples(sources, options)
        _check_alike(samples)
        labels = _labels(study, samples, populations)
        if recombination is None:
            is_nuclear = len(samples) > 1 or samples[0].inheritance in ("autosomal", "x")
            recombination = is_nuclear and samples[0].recombining
        fields = _fields(study, samples, labels, truth("recombination", recombination))
        fields["observed"] = _observed_section(home, {"data": sources, "populations": labels, **options})
        template = Template(read_text(BUNDLED / "templates" / f"{study}.toml"))
        texts = {home / f"{study}.toml": template.substitute(fields)}
    if taken := [file for file in texts if file.exists()]:
        raise InputError(f"will not overwrite {listed(taken)}; choose another folder")
    if home.is_file():
        raise InputError(f"{home} is a file; name a folder for the study")
    home.mkdir(parents=True, exist_ok=True)
    for file, text in texts.items():
        write_text(file, text)
    return home / f"{study}.toml"


def _check_alike(samples: Sequence[Sample]) -> None:
    """Refuses loci that cannot share one history and one time of sampling."""
    if len(kinds := sorted({each.inheritance for each in samples if each.inheritance})) > 1:
        raise InputError(
            f"the loci differ in inheritance ({listed(kinds)}), and so in θ; give those of one kind"
        )
    if dated := [each.source for each in samples if each.dates is not None]:
        raise InputError(
            f"{dated[0]} has sampling dates, which this study would ignore; give --dates none (dates='none') "
            "if they span too little time to matter"
        )


def _labels(study: str, samples: Sequence[Sample], given: Sequence[str] | None) -> list[str] | None:
    labels = list(chosen_sizes(samples[0], given))
    if not labels and (study == "migration" or given is not None):
        raise InputError("the data have no populations; give a map with --population-map (population_map=)")
    if study != "migration":
        if given is None and len(labels) > 1 and not samples[0].pool:
            raise InputError(
                f"this study is of one population, and the data have {listed(labels)}; name one, or those to "
                "pool, with --populations (populations=)"
            )
        return None if given is None else labels
    if len(labels) != 2:
        raise InputError(
            f"this study needs two populations, not {listed(labels)}; name them with --populations "
            "(populations=)"
        )
    for sample in samples:
        if min(chosen_sizes(sample, labels).values()) < 2:
            raise InputError(f"{sample.source} needs at least two sequences from each of {listed(labels)}")
    return labels


def _fields(
    study: str, samples: Sequence[Sample], labels: list[str] | None, recombines: bool
) -> dict[str, str]:
    """Returns what the templates leave open, above all priors that span what the data's diversity allows."""
    rows, sequences = [], 0
    for sample in samples:
        made = comparable(sample, labels, 0)
        found = summarise(made.sample, ["pi", "thetaW", "pi_within"], populations=labels, split=False)
        within = (found["pi_1"] + found["pi_2"]) / 2 if study == "migration" else found["pi"]
        rows.append(np.array([found["pi"], found["thetaW"], within]) / made.share)
        sequences += made.sample.n
    if not np.any(rows):
        raise InputError("the data have no variable site, so they cannot set the scale of the priors")
    pi, watterson, within = np.mean(rows, axis=0)
    within = max(within, pi / 20)
    # The cost of a row, as measured on these models, grows with the sequences and with the recombinations.
    microseconds = 0.1 * sequences
    if recombines:
        microseconds += len(samples) * watterson * (3 + watterson / 10)
    simulations = int(float(f"{np.clip(MICROSECONDS / microseconds, 20_000, 1_000_000):.1g}"))

    def rounded(value: float) -> float:
        return float(f"{value:.2g}")

    def between(low: float, high: float) -> str:
        return f"loguniform({rounded(low):g}, {rounded(high):g})"

    fields = {
        "about": f"{ABOUT}{simulations:_}",
        "within": between(within / 10, 8 * within),
        "ancestral": between(within / 20, 6 * pi),
        "split": between(pi / 200, 4 * pi),
        "present": between(watterson / 6, 6 * watterson),
        "grown": between(watterson / 3, 300 * watterson),
        "most_before": f"{rounded(6 * watterson):g}",
        "onset": between(pi / 50, 4 * pi),
        "recovered": between(watterson / 3, 20 * watterson),
        "recovery": between(pi / 200, pi),
        "recombination": "",
        "recombination_prior": "",
    }
    if recombines:
        fields["recombination"] = " -r {r_over_mu * relative_length} 1000000"
        fields["recombination_prior"] = (
            '\nr_over_mu = "expon(scale=0.5)"  # recombination relative to mutation'
        )
    return fields


def _observed_section(home: Path, options: Mapping[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, Path) and value.is_absolute():
            return text(value.as_posix())
        if isinstance(value, Path):
            return text(Path(os.path.relpath(value.parent.resolve() / value.name, home.resolve())).as_posix())
        if isinstance(value, Mapping):
            return f"{{ {', '.join(f'{text(str(key))} = {text(item)}' for key, item in value.items())} }}"
        if np.iterable(value) and not isinstance(value, str):
            return f"[{', '.join(map(text, value))}]"
        # JSON writes these as TOML does.
        return json.dumps(np.asarray(value).item(), ensure_ascii=False)

    lines = []
    for key, value in options.items():
        is_file = key in FILE_OPTIONS and isinstance(value, str) and os.path.exists(value)
        if value is not None:
            lines.append(f"{key} = {text(Path(value) if is_file else value)}")
    return "\n".join(lines)
