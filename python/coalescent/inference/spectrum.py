"""θ, growth and the skyline from the frequency spectrum, for loci that recombine or lack phase."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from coalescent._util.arrays import Floats, Integers
from coalescent._util.checks import truth
from coalescent._util.digits import columns, significant
from coalescent._util.files import PathLike
from coalescent.engines.options import RunOptions
from coalescent.engines.protocols import Estimates, Work
from coalescent.engines.recombination import is_clonal
from coalescent.engines.spectrum.composite import MAX_GROWTH, Composite
from coalescent.engines.spectrum.counts import Counts, Source, count
from coalescent.engines.spectrum.expected import History
from coalescent.engines.spectrum.history import estimate_history
from coalescent.engines.spectrum.intervals import (
    GrowthEstimate,
    ThetaEstimate,
    estimate_growth,
    estimate_theta,
)
from coalescent.inference.fit import Fit, GrowthFit
from coalescent.inference.likelihoods import LikelihoodCurve
from coalescent.inference.provenance import DataSummary, Provenance
from coalescent.io.spectra import write_spectrum
from coalescent.models.demography import Populations, Skyline, growing_at
from coalescent.models.model import Model, Mutation
from coalescent.results.display import Displayed, by_row
from coalescent.samples.data import sequences_of
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

# Beyond this share of hidden mutations, if they are more than a few, sites that changed three times matter.
MAX_HIDDEN_SHARE, FEW_HIDDEN = 0.2, 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Spectrum(Displayed):
    """The frequency spectrum of all loci together, beside the fitted one.

    Attributes
    ----------
    n
        The sample size. Where calls are missing, each site with at least n is projected down to n.
    folded
        Whether ``carriers`` counts the rarer allele, because the root is unknown.
    carriers, observed, fitted
        The mutations with each number of carriers.
    sites
        The sites behind them, variable or not, if the lengths are known.
    """

    n: int
    folded: bool
    carriers: Integers
    observed: Floats
    fitted: Floats
    sites: float | None

    @classmethod
    def of(cls, composite: Composite, history: History) -> Self:
        """With the θ at which that history gives as many mutations as were seen."""
        counts = composite.counts
        n, theta = counts.best_projection, counts.total / composite.expected(history).sum()
        exposure = float(counts.exposure[:, counts.called >= n].sum())
        both = np.array([counts.projected(n), theta * exposure * composite.spectrum(history, n)])
        carriers = np.arange(1, n if counts.polarised else n // 2 + 1)
        if not counts.polarised:
            both[:, : (n + 1) // 2] += both[:, : n // 2 : -1]
        observed, fitted = both[:, carriers]
        sites = counts.length * exposure if counts.length else None
        return cls(
            n=n, folded=not counts.polarised, carriers=carriers, observed=observed, fitted=fitted, sites=sites
        )

    def write(self, path: PathLike, format: str | None = None, *, force: bool = False) -> None:
        """Writes the observed spectrum for ``"dadi"`` and ``"moments"``, or for ``"fastsimcoal"``.

        By default a name that ends in ``.obs`` means fastsimcoal. The count of sites that do not vary is 0
        where ``sites`` is unknown. Only with ``force`` is a file of sequence data replaced.
        """
        sites = np.zeros(self.n + 1)
        sites[self.carriers] = self.observed
        sites[0] = max(round((self.sites or 0) - sites.sum(), 6), 0)
        write_spectrum(path, sites, folded=self.folded, format=format, force=force)

    def records(self) -> list[dict[str, Any]]:
        return by_row(carriers=self.carriers, observed=self.observed, fitted=self.fitted)

    def summary(self) -> str:
        rows = [["rarer allele" if self.folded else "derived allele", "observed", "fitted"]]
        for carriers, observed, fitted in zip(self.carriers, self.observed, self.fitted, strict=True):
            rows.append([f"{carriers} of {self.n}", f"{round(observed, 1):,.10g}", f"{fitted:,.1f}"])
        return columns(rows)


@dataclass(frozen=True, kw_only=True, eq=False)
class SpectrumFit(Fit):
    """The estimate from the frequency spectrum. Its interval allows for linkage.

    There is no ``log_likelihood``. The ``curve`` is the composite one below its top, flattened to the
    precision that linkage leaves.

    Attributes
    ----------
    spectrum
        The observed and the fitted `Spectrum`.
    genealogies
        About how many independent genealogies the data are worth.
    """

    spectrum: Spectrum = field(repr=False)
    genealogies: float


@dataclass(frozen=True, kw_only=True, eq=False)
class SpectrumGrowthFit(SpectrumFit, GrowthFit):
    """θ and growth from the frequency spectrum. ``statistic`` and ``profile`` are scaled for linkage."""


def fit_spectrum(
    data: Source,
    model: Model,
    options: RunOptions,
    level: float,
    *,
    points: Floats | None = None,
    correct: bool = True,
) -> SpectrumFit:
    """θ, and growth if the model asks for it. ``points`` are the θ of the result's curve."""
    start, history = time.perf_counter(), model.demography
    assert not isinstance(history, Populations), "choose_method refuses these"
    composite = _composite(data, options, correct)
    counts, estimate = composite.counts, None
    if model.fit_growth:
        estimate = estimate_growth(composite, level, options.threads)
        history = growing_at(min(estimate.growth, MAX_GROWTH))
    found: ThetaEstimate = estimate or estimate_theta(composite, history, level, options.threads)
    spectrum, scale = Spectrum.of(composite, history), 1 + counts.hidden_share
    provenance = _provenance(data, counts, model, options, start)
    if estimate and estimate.growth_interval[1] == math.inf:
        note = (
            f"The data do not bound growth or θ from above: rates up to {MAX_GROWTH:,.0f} fit about as well."
        )
        provenance = replace(provenance, remarks=(note, *provenance.remarks))
    interval = scale * found.interval[0], scale * found.interval[1]
    per_theta = float(composite.expected(history).sum()) / scale
    shared: dict[str, Any] = {
        "theta": scale * found.theta,
        "interval": interval,
        "level": level,
        "theta_error": 0.0,
        "log_likelihood": None,
        "standard_error": 0.0,
        "curve": _curve(counts.total, per_theta, found.inflation, interval, points, provenance),
        "on_grid": points is not None,
        "spectrum": spectrum,
        "genealogies": found.genealogies,
        "_provenance": provenance,
    }
    return _growth_fit(estimate, shared) if estimate else SpectrumFit(**shared)


def _growth_fit(estimate: GrowthEstimate, shared: dict[str, Any]) -> SpectrumGrowthFit:
    return SpectrumGrowthFit(
        growth_interval=estimate.growth_interval,
        statistic=estimate.statistic,
        p_value=estimate.p_value,
        profile=estimate.profile,
        _fitted_growth=estimate.growth,
        **shared,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class SpectrumHistory:
    """The skyline from the spectrum, per site if ``provenance.data.length`` is known and otherwise per locus.

    Attributes
    ----------
    times
        The ends of the epochs in substitutions, from 0 back to where the data stop informing the size.
    theta, replicates
        The fitted θ between each time and the next, and rows of others whose quantiles give the band.
    p_value
        Of the test against constant size.
    spectrum, genealogies
        As for `SpectrumFit`.
    """

    times: Floats
    theta: Floats
    replicates: Floats
    p_value: float
    spectrum: Spectrum
    genealogies: float
    provenance: Provenance


def spectrum_history(data: Source, options: RunOptions, *, correct: bool = True) -> SpectrumHistory:
    start = time.perf_counter()
    composite = _composite(data, options, correct)
    counts, found = composite.counts, estimate_history(composite, options.threads)
    scale = (1 + counts.hidden_share) / (counts.length or 1)
    shown = found.starts < found.end
    return SpectrumHistory(
        times=scale * np.append(found.starts[shown], found.end),
        theta=scale * found.theta[shown],
        replicates=scale * found.replicates[:, shown],
        p_value=found.p_value,
        spectrum=Spectrum.of(composite, Skyline(found.starts, found.theta)),
        genealogies=found.genealogies,
        provenance=_provenance(data, counts, Model(), options, start),
    )


def _composite(data: Source, options: RunOptions, correct: bool) -> Composite:
    samples = _samples(data)
    # The default has weighed phased data already, and sends only those that recombine.
    is_weighed = options.method == "auto" and all(sample.recombining for sample in samples)
    counts = count(data, clonal=bool(samples) and not is_weighed and is_clonal(samples))
    return Composite(
        counts if truth("correct", correct) else replace(counts, hidden_share=0.0, misread_share=0.0)
    )


def _samples(data: Source) -> list[Sample]:
    return sequences_of(data) if isinstance(data, Sample | Loci) else []


def _curve(
    total: int,
    per_theta: float,
    inflation: float,
    interval: tuple[float, float],
    points: Floats | None,
    provenance: Provenance,
) -> LikelihoodCurve:
    """The Poisson likelihood of the total, which is ``per_theta`` times θ on average."""
    if points is None:
        high = min(interval[1], 20 * (total + 1) / per_theta)
        low = min(interval[0] or high / 30, high / 1.001)
        margin = (high / low) ** 0.25
        points = np.geomspace(low / margin, high * margin, 41)
    means = per_theta * points
    values = total * np.log(means / max(total, 1)) + total - means
    return LikelihoodCurve.of(points, Estimates.exact(values / inflation), provenance)


def _provenance(data: Source, counts: Counts, model: Model, options: RunOptions, start: float) -> Provenance:
    samples, hidden = _samples(data), counts.hidden_share * counts.total
    summary = DataSummary(
        n=counts.sequences,
        length=counts.length,
        mutations=counts.total,
        mutation=Mutation.INFINITE_SITES,
        analysed_share=counts.analysed_share,
        loci=counts.loci,
        root=data.root if isinstance(data, Sample) else None,
        inheritance=next((sample.inheritance for sample in samples if sample.inheritance), None),
        notes=counts.notes,
    )
    remarks, doubts = [], []
    if counts.hidden_share > MAX_HIDDEN_SHARE and hidden > FEW_HIDDEN:
        doubts.append(
            "Sites have mutated again too often for the frequency spectrum, so θ and growth may be too low. "
            "If the locus cannot recombine, say so with --non-recombining (in Python, recombining=False)."
        )
    if counts.hidden_share >= 0.005:
        remarks.append(
            f"θ was raised by {significant(100 * counts.hidden_share, 2)}% for repeated mutations, as "
            "estimated from the sites with three alleles."
        )
    if counts.misread_share >= 0.005:
        remarks.append(
            f"The fit allows for the outgroup having the derived allele at "
            f"{significant(100 * counts.misread_share, 2)}% of the variable sites."
        )
    work = Work("spectrum", seconds=time.perf_counter() - start)
    return Provenance(summary, model, options, work, tuple(doubts), tuple(remarks))
