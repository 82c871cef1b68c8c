"""The sections of ABC and of the tools for studying methods."""

from coalescent._util.digits import significant
from coalescent._util.wording import counted, listed
from coalescent.abc.fits.checks import POOR_FIT, GoodnessOfFit, Predictive
from coalescent.abc.fits.choice import ModelChoice
from coalescent.abc.fits.posterior import Posterior
from coalescent.abc.fits.validation import Comparison, Validation
from coalescent.output.reporting.section import SIGNIFICANT, Section, Table, p_text, section_of, sections_of
from coalescent.workbench.means import Mean
from coalescent.workbench.race import Race
from coalescent.workbench.race_grid import Benchmark
from coalescent.workbench.recursion import Recursion

_ABC = "Models were fitted by approximate Bayesian computation (Beaumont et al. 2002)."


def _observed(statistics: dict[str, float]) -> Table:
    records = [{"statistic": name, "observed": value} for name, value in statistics.items()]
    return Table.of("observed", "The observed statistics.", records)


@sections_of.register
def _of_posterior(found: Posterior) -> list[Section]:
    medians = [f"{name} = {significant(value)}" for name, value in found.median.items()]
    finding = f"Under the model {found.model}, the posterior medians are {listed(medians)}."
    bounds = found.prior_bounds
    records = [
        record | dict(zip(("prior_low", "prior_high"), bounds.get(record["parameter"], ()), strict=False))
        for record in found.records()
    ]
    caption = (
        f"The posterior of each parameter, with its {100 * found.level:g}% interval and its prior's bounds."
    )
    tables = [Table.of("posterior", caption, records), _observed(found.observed)]
    method = (
        f"The posterior under {found.model} came from {found.accepted:,} of {found.simulations:,} "
        f"simulations, by the method {found.method}, with the statistics {listed([*found.observed], 24)}."
    )
    return [section_of(found, "posterior", "Posterior", finding, tables=tables, methods=[_ABC, method])]


@sections_of.register
def _of_choice(found: ModelChoice) -> list[Section]:
    finding = (
        f"The model {found.best} is the likeliest, with probability {found.probabilities[found.best]:.3f}."
    )
    records = [
        {"model": name, "probability": probability, "accepted": found.accepted[name]}
        | {"bayes_factor": None if name == found.best else found.bayes_factors[found.best][name]}
        for name, probability in found.probabilities.items()
    ]
    caption = f"Each model's posterior probability, and the Bayes factor for {found.best} against it."
    tables = [Table.of("models", caption, records), _observed(found.observed)]
    methods = [_ABC, f"Models were compared by the method {found.method}."]
    return [section_of(found, "choice", "Model choice", finding, tables=tables, methods=methods)]


@sections_of.register
def _of_validation(found: Validation) -> list[Section]:
    cases, findings, tables = counted(found.replicates, "simulated data set"), [], []
    if found.accuracy is not None:
        findings.append(f"The right model was chosen for {found.accuracy:.1%} of {cases}.")
        records = [
            {"true model": name} | {f"{other} chosen": count for other, count in row.items()}
            for name, row in found.confusion.items()
        ]
        tables.append(
            Table.of(
                "confusion", "How often each model was chosen.", records, {key: key for key in records[0]}
            )
        )
    if found.error:
        least = min(found.coverage.values())
        findings.append(
            f"Each {100 * found.level:g}% interval held the truth in at least {least:.0%} of {cases}."
        )
        errors = [
            {"parameter": name, "error": error, "coverage": found.coverage[name]}
            for name, error in found.error.items()
        ]
        caption = (
            "The squared error over the prior's variance, and the share of intervals that held the truth."
        )
        tables.append(Table.of("errors", caption, errors))
    method = f"The analysis was validated on {cases}, each left out of the table in turn."
    return [
        section_of(found, "validation", "Validation", " ".join(findings), tables=tables, methods=[method])
    ]


@sections_of.register
def _of_comparison(found: Comparison) -> list[Section]:
    finding = f"{counted(len(found.results), 'choice')} of statistics and transform were validated alike."
    return [section_of(found, "comparison", "Choice of statistics", finding)]


@sections_of.register
def _of_goodness(found: GoodnessOfFit) -> list[Section]:
    verdict = "are unlike" if found.p_value < POOR_FIT else "do not stand out from"
    finding = f"The data {verdict} the simulations of {found.model} ({p_text(found.p_value)})."
    record = {
        "model": found.model,
        "distance": found.distance,
        "simulations": len(found.null),
        "p": found.p_value,
    }
    table = Table.of("fit", "The data's mean distance to their nearest simulations, and its test.", [record])
    method = f"Goodness of fit was tested against {len(found.null):,} simulated data sets."
    return [section_of(found, "fit", "Goodness of fit", finding, tables=[table], methods=[method])]


@sections_of.register
def _of_predictive(found: Predictive) -> list[Section]:
    missed = [name for name, p in found.p_values.items() if p <= SIGNIFICANT]
    verdict = f"fail to reproduce {listed(missed)}" if missed else "reproduce every observed statistic"
    finding = f"Simulations from the posterior of {found.model} {verdict}, at the {SIGNIFICANT:.0%} level."
    caption = (
        f"Each statistic, the range of {100 * found.level:g}% of its predictions, and a two-sided p-value."
    )
    table = Table.of("predictions", caption, found.records())
    method = "The observed statistics were compared with simulations from the posterior."
    return [section_of(found, "predictions", "Predictive check", finding, tables=[table], methods=[method])]


@sections_of.register
def _of_race(race: Race) -> list[Section]:
    best = max(race.results, key=lambda name: race[name].ess_per_second)
    finding = f"At θ = {race.theta:g}, the proposal {best} gave the most effective draws a second."
    if race.exact is not None:
        finding += f" The exact log-likelihood is {race.exact:.4f}."
    headings = {"method": "proposal", "log_likelihood": "log-likelihood", "standard_error": "standard error"}
    headings |= {"draws": "draws", "ess": "ESS", "ess_per_second": "ESS a second", "reliable": "reliable"}
    table = Table.of(
        "race", "Each proposal's estimate and effective sample size (ESS).", race.records(), headings
    )
    return [section_of(race, "race", "Race of proposals", finding, tables=[table])]


@sections_of.register
def _of_benchmark(found: Benchmark) -> list[Section]:
    finding = (
        f"The proposals were raced at {counted(len(found.cells('draws')), 'setting')} of θ and sample size."
    )
    return [section_of(found, "benchmark", "Benchmark of proposals", finding)]


@sections_of.register
def _of_recursion(found: Recursion) -> list[Section]:
    finding = f"The sample's past has {' and '.join(found.summary().splitlines())}."
    table = Table.of("levels", "The configurations at each level, and the use of the cache.", found.records())
    return [section_of(found, "count", "Configurations and genealogies", finding, tables=[table])]


@sections_of.register
def _of_mean(found: Mean) -> list[Section]:
    return [section_of(found, "mean", "Posterior mean")]
