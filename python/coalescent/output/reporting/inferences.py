"""The sections on θ, growth and ages, for one population or for several side by side."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from coalescent._util.digits import significant
from coalescent._util.wording import listed
from coalescent.inference.ages.result import Ancestry
from coalescent.inference.bayes import Posterior
from coalescent.inference.fit import Fit, GrowthFit
from coalescent.inference.history.result import SHOWN_TIMES, SkylineFit
from coalescent.inference.likelihoods import Likelihood, LikelihoodCurve
from coalescent.inference.results import Result
from coalescent.inference.surface import Surface
from coalescent.models.demography import ConstantSize
from coalescent.output.quantities import Quantity, quantities_of
from coalescent.output.reporting.methods import model_of, work_of
from coalescent.output.reporting.section import SIGNIFICANT, Section, Table, p_text, section_of, sections_of

THETA, GROWTH, TMRCA = "Population size (θ)", "Growth", "Age of the common ancestor (TMRCA)"
SKYLINE = "Size through time (skyline)"
_NO_RATE = "A mutation rate gives these ages in years: --site-mutation-rate (in Python, site_mutation_rate=)."


def bases_of(found: Iterable[Quantity]) -> str:
    """Which point of its distribution each estimate is."""
    bases: dict[str, dict[str, None]] = {}
    for each in found:
        bases.setdefault(each.basis, {})[each.name] = None
    return "; ".join(
        basis if len(bases) == 1 else f"{basis} for {listed([*names])}" for basis, names in bases.items()
    )


def estimates_table(found: Sequence[Quantity], caption: str) -> Table:
    rows = [[each.label, each.number, each.reach] for each in found]
    heading = ["quantity", "estimate", f"{100 * found[0].level:g}% interval"]
    return Table(
        "estimates", f"{caption} ({bases_of(found)}).", heading, rows, [each._asdict() for each in found]
    )


def estimated(
    result: Result, name: str, title: str, finding: str, caption: str, method: str, *tables: Table
) -> Section:
    """The section of a result that has estimates. ``method`` is a sentence without its full stop."""
    table = estimates_table(quantities_of(result), caption)
    methods = [*model_of(result), f"{method} ({work_of(result)})."]
    return section_of(result, name, title, finding, tables=[table, *tables], methods=methods)


def _history(result: Result) -> str:
    if result.growth:
        return f"under growth at the rate {significant(result.growth)}"
    is_constant = isinstance(result._provenance.model.demography, ConstantSize)
    return "at constant size" if is_constant else "under the given history"


def _meaning(result: Result) -> str:
    return f"θ = {result.time_unit.removesuffix(' generations')}μ"


@sections_of.register
def _of_fit(fit: Fit) -> list[Section]:
    theta, *others = quantities_of(fit)
    finding = f"{_history(fit).capitalize()}, {_meaning(fit)} is {theta}."
    if size := next((each for each in others if each.unit == fit.size_unit), None):
        finding += f" That is an effective size of {size}."
    method = f"θ was estimated {_history(fit)} by maximum likelihood, with a likelihood-ratio interval"
    return [estimated(fit, "theta", THETA, finding, f"Estimates {_history(fit)}", method)]


@sections_of.register
def _of_growth(fit: GrowthFit) -> list[Section]:
    rate, test = quantities_of(fit)[0], p_text(fit.p_value)
    if fit.p_value > SIGNIFICANT:
        finding = f"The data show no clear sign of growth ({test} against constant size)"
        limit = (
            f"rates up to {significant(rate.high)} {rate.unit}" if math.isfinite(rate.high) else "fast growth"
        )
        finding += f", though they do not rule out {limit}."
    else:
        finding = f"The data point to growth ({test} against constant size), "
        if math.isfinite(rate.high):
            finding += f"at a rate of {rate}."
        else:
            finding += f"at a rate of at least {significant(rate.low)} {rate.unit}."
        finding += " Selection can leave the same trace."
    record = {"statistic": fit.statistic, "p_value": fit.p_value}
    headings = {"statistic": "statistic", "p_value": "p"}
    table = Table.of("test", "The test of growth against constant size.", [record], headings)
    method = (
        "Exponential growth and today's θ were estimated together by maximum likelihood, with profile "
        "intervals, and growth was tested against constant size"
    )
    return [estimated(fit, "growth", GROWTH, finding, "Estimates under exponential growth", method, table)]


@sections_of.register
def _of_posterior(found: Posterior) -> list[Section]:
    finding = f"{_history(found).capitalize()}, {_meaning(found)} is {quantities_of(found)[0]}."
    method = f"The posterior of θ was found {_history(found)} under the prior {found.prior}"
    return [estimated(found, "theta", THETA, finding, f"Estimates under the prior {found.prior}", method)]


@sections_of.register
def _of_ancestry(past: Ancestry) -> list[Section]:
    age, *others = (each for each in quantities_of(past) if each.name == "TMRCA")
    if others and past.growth_posterior:
        # Today's N is then so uncertain that an age in units of it says little.
        age, others = others[0], []
    history = "with growth at an unknown rate" if past.growth_posterior else _history(past)
    when = f"{age.amount} {'before the newest sample' if past.dates else 'ago'} ({age.bounds})"
    finding = f"{history.capitalize()}, the common ancestor of these sequences lived {when}."
    if past.dates and past.tmrca_date:
        finding += f" Its median date is {past.dates.text(past.tmrca_date)}."
    finding += "".join(f" That is {each}." for each in others)
    given = f"θ = {past.theta:g}" if past.theta else f"the prior {past.prior} for θ"
    method = f"Ages were estimated {history} and with {given}, as posterior means with equal-tailed intervals"
    section = estimated(past, "tmrca", TMRCA, finding, f"Estimates {history}", method, *_mutations(past))
    figures = sorted(section.figures, key=lambda figure: figure.name not in ("tmrca", "tree"))
    return [replace(section, figures=figures, notes=[*past.notes, *([] if past.tmrca_years else [_NO_RATE])])]


def _mutations(past: Ancestry) -> list[Table]:
    records = []
    for each in sorted(past.mutation_ages, key=lambda each: -each.mean):
        shown = each.years or each.generations
        where = {"position": f"{each.position:.12g}", "alleles": "/".join(each.alleles)}
        records.append(where | {"mean": shown.mean, "low": shown.interval[0], "high": shown.interval[1]})
    caption = f"The mutations' ages in {past.unit}, oldest first, with their {100 * past.level:g}% intervals."
    return [Table.of("mutations", caption, records)] if records else []


@sections_of.register
def _of_likelihood(found: Likelihood) -> list[Section]:
    record = {name: getattr(found, name) for name in ("theta", "log_likelihood", "standard_error", "ess")}
    first, *_ = found.summary().splitlines()
    return [_likelihoods(found, f"The data have the {first}.", [record])]


@sections_of.register(LikelihoodCurve)
@sections_of.register(Surface)
def _of_grid(found: LikelihoodCurve | Surface) -> list[Section]:
    records = found.records()
    best = max(records, key=lambda record: record["log_likelihood"])
    growth = f" and the growth rate {best['growth']:g}" if "growth" in best else ""
    finding = f"Of the {len(records):,} points on the grid, the likeliest has θ = {best['theta']:g}{growth}."
    return [_likelihoods(found, finding, records)]


def _likelihoods(found: Result, finding: str, records: list[dict[str, float]]) -> Section:
    headings = {"theta": "θ per locus", "growth": "growth rate", "log_likelihood": "log-likelihood"}
    headings |= {"standard_error": "standard error", "ess": "effective sample size"} if found.draws else {}
    shown = [record | {"log_likelihood": f"{record['log_likelihood']:.4f}"} for record in records]
    table = replace(
        Table.of("likelihood", "The natural log of the likelihood.", shown, headings), records=records
    )
    methods = [*model_of(found), f"The likelihood was computed at given values ({work_of(found)})."]
    return section_of(found, "likelihood", "Likelihood", finding, tables=[table], methods=methods)


@sections_of.register
def _of_skyline(fit: SkylineFit) -> list[Section]:
    changes = [change.text(fit.unit, fit.level, fit.dates) for change in fit.changes]
    verdict = fit.verdict if fit.changed else f"the data show {fit.verdict}"
    finding = " ".join(f"{text[0].upper()}{text[1:]}." for text in (verdict, *changes))
    (band, name), newest = fit.shown, fit.dates.newest if fit.dates and fit.dates.are_years else None
    heading, rows = [f"{fit.unit} ago", name, f"{100 * fit.level:g}% band"], []
    for at in np.unique(np.linspace(0, fit.times.size - 1, SHOWN_TIMES).round().astype(int)):
        age, median, low, high = (
            significant(float(each[at])) for each in (fit.times, band.median, band.low, band.high)
        )
        rows.append(
            [
                age if newest is None else f"{newest - fit.times[at]:.{2 if fit.times[-1] < 20 else 1}f}",
                median,
                f"{low} to {high}",
            ]
        )
    if newest is not None:
        heading[0] = "year"
    caption = "The median size at some times, as far back as the data inform it."
    table = Table("sizes", caption, heading, rows, fit.records(), 0)
    method = "The size through time was estimated in cells of time, smoothed between neighbouring cells"
    methods = [*model_of(fit), f"{method} ({work_of(fit)})."]
    return [section_of(fit, "skyline", SKYLINE, finding, tables=[table], methods=methods)]
