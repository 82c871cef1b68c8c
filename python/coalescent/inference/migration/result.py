"""What `migration` returns."""

from dataclasses import dataclass, field
from typing import Any

from coalescent._util.arrays import Floats
from coalescent._util.digits import significant
from coalescent._util.extras import require
from coalescent._util.files import PathLike, write_text
from coalescent._util.wording import listed
from coalescent.engines.finite_sites import Diagnostics
from coalescent.engines.migration.patterns import Pattern
from coalescent.inference.migration.evidence import GeneFlow
from coalescent.inference.migration.graph import Scale, demes_graph
from coalescent.inference.migration.priors import ShownPrior
from coalescent.inference.results import Result
from coalescent.models.demography import Populations
from coalescent.models.inheritance import INHERITANCE
from coalescent.results.display import flat, plain, plain_fields
from coalescent.results.histograms import Distribution

_KINDS = {
    "theta": "θ",
    "migration": "4Nm",
    "ancestral_theta": "θ before the split",
    "split_time": "split, in mutations per locus",
}
_OPEN = {("low",): "lower end", ("high",): "upper end", ("low", "high"): "ends"}


@dataclass(frozen=True, eq=False)
class Parameter(Distribution):
    """A posterior, and whether the data moved it from its prior.

    ``open_ends`` names those ends of the interval, ``"low"`` and ``"high"``, that only the prior sets.
    """

    estimable: bool
    open_ends: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return plain_fields(self)

    def text(self, unit: str, level: float) -> str:
        """It gives the median, since a long tail would carry the mean away."""
        if not self.estimable:
            return "not estimable"
        low, high = map(significant, self.interval)
        caveat = f" (the prior sets its {_OPEN[self.open_ends]})" if self.open_ends else ""
        return f"{significant(self.median)}{unit}, {100 * level:g}% interval {low} to {high}{caveat}"


@dataclass(frozen=True, eq=False)
class Flow(Parameter):
    """4Nm from the ``source`` into the ``destination``, forwards in time, where N is the destination's.

    ``migrants`` is the number that arrive in a generation, if the locus's inheritance is known.
    """

    source: str
    destination: str
    migrants: Distribution | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Migration(Result):
    """The sizes of several populations, the migration between them, and any split.

    Attributes
    ----------
    pattern, level, priors
        The pattern of migration, the level of the intervals, and each kind of parameter's prior in words.
    theta
        Per locus, by the population's label.
    migration
        Every route that the pattern leaves open.
    migrant_unit, size_unit
        Whom the migrants and the effective sizes count.
    effective_size, ancestral_size
        They need a mutation rate, a generation time and the inheritance.
    split_time, split_unit
        In years if there is a rate, and otherwise in substitutions per site or, without a length, per locus.
    ancestral_theta, gene_flow
        With a split, the θ before it and the evidence for migration since.
    ancestor_places, ancestor_places_by_locus
        The probability that the sample's common ancestor lived in each population, as a mean over the loci
        and for each.
    """

    pattern: str
    level: float
    theta: dict[str, Parameter]
    migration: tuple[Flow, ...]
    migrant_unit: str | None
    effective_size: dict[str, Parameter] | None
    size_unit: str | None
    split_time: Parameter | None
    split_unit: str | None
    ancestral_theta: Parameter | None
    ancestral_size: Parameter | None
    gene_flow: GeneFlow | None
    ancestor_places: dict[str, float]
    ancestor_places_by_locus: tuple[dict[str, float], ...] = field(repr=False)
    priors: dict[str, str]
    diagnostics: Diagnostics
    _pattern: Pattern = field(repr=False)
    _priors: dict[str, ShownPrior] = field(repr=False)
    _trace: dict[str, Floats] = field(repr=False)
    _scale: Scale = field(repr=False)

    @property
    def trace(self) -> dict[str, Floats]:
        """The columns of a trace file, each with a row for each chain."""
        return self._trace

    def to_arviz(self) -> Any:
        return require("arviz_base", "arviz").from_dict({"posterior": self._trace})

    def flow(self, source: str, destination: str) -> Flow | None:
        """The migration along one route, forwards in time. It is None if the pattern closes that."""
        return next(
            (each for each in self.migration if (each.source, each.destination) == (source, destination)),
            None,
        )

    def distinct_flows(self) -> list[tuple[str, Flow]]:
        """Each parameter of migration once, with its routes in words."""
        flows, named = iter(self.migration), []
        for routes in self._pattern.flows:
            first, *rest = (next(flows) for _ in routes)
            if not rest:
                words = f"from {first.source} into {first.destination}"
            elif self.pattern == "symmetric" or len(self.theta) == 2:
                words = f"each way between {first.source} and {first.destination}"
            else:
                words = (
                    "from each neighbour"
                    if self.pattern == "stepping-stone"
                    else "from each other population"
                )
            named.append((words, first))
        return named

    @property
    def demography(self) -> Populations:
        """The posterior medians as for ``ms``, whose N is the first population's. It has no split."""
        thetas = [theta.median for theta in self.theta.values()]
        return self._pattern.demography(thetas, [flow.median for _, flow in self.distinct_flows()])

    def to_demes(self) -> Any:
        """The posterior medians as a ``demes.Graph``. Needs the extra ``demes``."""
        before = self.ancestral_theta.median if self.ancestral_theta else None
        return demes_graph(self.demography, next(iter(self.theta.values())).median, before, self._scale)

    def write_demes(self, path: PathLike) -> None:
        write_text(path, require("demes", "demes").dumps(self.to_demes()))

    def records(self) -> list[dict[str, Any]]:
        rows: list[tuple[str, str, str, Distribution | None, Parameter | None]] = []
        for name, sizes in (("theta", self.theta), ("effective_size", self.effective_size or {})):
            rows += [(name, label, "", size, size) for label, size in sizes.items()]
        for flow in self.migration:
            rows += [("migration", flow.destination, flow.source, flow, flow)]
            rows += [("migrants", flow.destination, flow.source, flow.migrants, flow)]
        for name in ("split_time", "ancestral_theta", "ancestral_size"):
            rows += [(name, "", "", getattr(self, name), getattr(self, name))]
        return [
            {"parameter": name, "population": population, "source": source}
            | flat(plain(Distribution.to_dict(summary)))
            | {"estimable": parameter.estimable}
            for name, population, source, summary, parameter in rows
            if summary and parameter
        ]

    def _answer(self) -> list[str]:
        level, lines = self.level, ["θ per locus:"]
        sizes = [*(self.effective_size or dict.fromkeys(self.theta)).values(), self.ancestral_size]
        thetas = [*self.theta.items(), ("before the split", self.ancestral_theta)]
        for (label, theta), size in zip(thetas, sizes, strict=True):
            if theta:
                lines.append(f"  {label}: {theta.text('', level)}")
            if size and size.estimable:
                lines.append(f"    effective size: {size.text(f' {self.size_unit}', level)}")
        lines += self._migration_lines()
        if self.split_time:
            lines.append(f"split: {self.split_time.text(f' {self.split_unit} ago', level)}")
        if self.gene_flow:
            lines.append(f"gene flow since the split: {self.gene_flow}")
        places = sorted(self.ancestor_places.items(), key=lambda place: -place[1])
        whose = "the common ancestor" if self.loci == 1 else "a locus's common ancestor"
        lines.append(f"{whose} lived in: {listed([f'{label} {chance:.0%}' for label, chance in places])}")
        return [*lines, "priors:", *(f"  {_KINDS[kind]}: {text}" for kind, text in self.priors.items())]

    def _migration_lines(self) -> list[str]:
        if not self.migration:
            return []
        lines = [
            f"migration ({self.pattern}), forwards in time, as 4Nm with the N of the population that "
            "receives:"
        ]
        for words, flow in self.distinct_flows():
            lines.append(f"  {words}: {flow.text('', self.level)}")
            if flow.migrants and flow.estimable:
                low, high = map(significant, flow.migrants.interval)
                count = f"{significant(flow.migrants.median)} {self.migrant_unit}"
                lines.append(f"    that is {count} a generation ({low} to {high})")
        if self.migrant_unit is None:
            four, two = (INHERITANCE[name].copies for name in ("autosomal", "mitochondrial"))
            lines.append(
                f"  for migrants a generation, divide by {four} (autosomes) or {two} (mtDNA, Y), or give "
                "--inheritance"
            )
        return lines
