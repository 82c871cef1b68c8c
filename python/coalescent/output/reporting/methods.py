"""How a result was made, in sentences for a paper, and the works that they cite."""

import re
import tomllib
from collections.abc import Iterable
from importlib.metadata import version
from importlib.resources import files
from platform import python_version

from coalescent._core import __version__
from coalescent._util.wording import listed
from coalescent.inference.clock import Rate
from coalescent.inference.results import Result
from coalescent.models.priors import describe
from coalescent.output.reporting.section import Section

REFERENCES: dict[str, str] = tomllib.loads(files(__package__).joinpath("references.toml").read_text("utf-8"))

_CHAIN = (
    "Genealogies were sampled by Markov chain Monte Carlo (MCMC) under the coalescent (Kingman 1982), with "
    "HKY substitution (Hasegawa et al. 1985), gamma-distributed rates among sites and no recombination "
    "within a locus. Convergence was judged by R̂ and the effective sample size (Vehtari et al. 2021)."
)
_SPECTRUM = (
    "The site frequency spectrum was fitted by composite likelihood under the coalescent (Kingman 1982), "
    "with intervals and tests that allow for linkage between sites."
)
_SITES = (
    "Exact sums and importance sampling gave the likelihood of the full data under the coalescent (Kingman "
    "1982) and the infinite-sites model (Griffiths and Tavaré 1994), without recombination within a locus."
)
_ALLELES = "Likelihoods were those of the allele counts under the infinite-alleles model (Ewens 1972)."
_TREATED = {
    "split": "For that model, sites that conflict were split into their changes on a parsimony tree.",
    "drop": "For that model, sites were dropped until none conflicted.",
}


def model_of(result: Result) -> list[str]:
    """What the result's engine assumes. A report says each sentence once."""
    if getattr(result, "dates", None):
        return [_CHAIN, "Each sequence entered the genealogy at its sampling date, under a strict clock."]
    if result.method in ("mcmc", "spectrum"):
        return [_CHAIN if result.method == "mcmc" else _SPECTRUM]
    if "alleles" in result.model:
        return [_ALLELES]
    treated = _TREATED.get(result.treatment.action) if result.treatment else None
    return [_SITES, treated] if treated else [_SITES]


def work_of(result: Result) -> str:
    """The engine and its effort, as they stand in brackets after an analysis."""
    if result.method == "spectrum":
        return "frequency spectrum"
    if result.method != "mcmc":
        return f"importance sampling, {result.draws:,} genealogies" if result.draws else "exact sum"
    run = getattr(result, "_run", None)
    found = run.draws if run else getattr(result, "diagnostics", None)
    checks = f", effective sample size {found.ess:,.0f}, R̂ = {found.r_hat:.2f}" if found else ""
    return f"MCMC, {result.draws:,} sweeps{checks}"


def assumptions(
    inheritance: str | None,
    mutation_rate: Rate | None,
    site_mutation_rate: Rate | None,
    generation_time: float | None,
) -> list[str]:
    """What the user said of the locus and its clock."""
    said = [f"the inheritance was {inheritance}"] if inheritance else []
    for rate, stretch in ((mutation_rate, "locus"), (site_mutation_rate, "site")):
        if isinstance(rate, tuple | list):
            value = f"log-normal with mean {rate[0]:g} and sd {rate[1]:g}"
        elif rate is None:
            continue
        else:
            value = describe(rate) if hasattr(rate, "ppf") else f"{rate:g}"
        said.append(f"the mutation rate was {value} per {stretch} per year")
    if generation_time:
        said.append(f"a generation took {generation_time:g} years")
    return [f"It was assumed that {', and that '.join(said)}."] if said else []


def paragraph(sections: Iterable[Section]) -> str:
    done = sorted((each for each in sections if not each.left_out), key=lambda each: each.name != "data")
    sentences = list(dict.fromkeys(sentence for section in done for sentence in section.methods))
    seeds = list(dict.fromkeys(section.seed for section in done if section.seed is not None))
    software = (
        f"All analyses used coalescent {__version__} (Python {python_version()}, NumPy {version('numpy')}, "
        f"SciPy {version('scipy')})"
    )
    if seeds:
        software += f", with the random seed{'s' if len(seeds) > 1 else ''} {listed(seeds, len(seeds))}"
    return " ".join([*sentences, f"{software}."])


def cited_in(text: str) -> list[str]:
    unbracketed = re.sub(r"[()]", "", text)
    return [reference for words, reference in sorted(REFERENCES.items()) if words in unbracketed]
