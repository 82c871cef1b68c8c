"""Joins genes that share one genealogy, such as several from the same mitochondria, into one locus.

Taken for independent loci they would count that genealogy several times, and make every interval too narrow.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coalescent._util.arrays import Alleles, Integers
from coalescent._util.wording import listed
from coalescent.alignments.alignment import BASES, LETTERS, MISSING, Rows, align
from coalescent.engines.recombination import DECISIVE_LOG_ODDS, NUCLEAR, Evidence
from coalescent.engines.spectrum.linkage import MAX_INDIVIDUALS, SEED, SHUFFLES, Markers
from coalescent.gene_trees.fitch import needs_change
from coalescent.models.inheritance import UNIPARENTAL
from coalescent.samples.data import Data
from coalescent.samples.options import Options
from coalescent.samples.sample import Sample

# Animal mitochondria have 37 genes and plastids about 130. Without the user's word, more are not one locus.
MAX_UNDECLARED_GENES = 150
# Each gene must share at least this many of its individuals with another.
SHARED_NAMES = 0.5
# Sites of different genes are freer than those of one gene by less than this, if they share a genealogy.
EXTRA_FREEDOM = 0.3
# Genes that ought to be linked stay apart only if shuffling makes so many gametes that linkage would show.
TELLING_GAMETES = 10
PERMUTATIONS = 999
_ROOTS = ("unknown", "zeros", "consensus")


def join_linked(samples: Sequence[Data]) -> list[Data]:
    """One sample if these are genes of the same individuals on one genealogy, and otherwise the same list."""
    genes = [each for each in samples if isinstance(each, Sample)]
    if len(samples) < 2 or len(genes) < len(samples) or not _may_be_linked(genes):
        return list(samples)
    names = list(dict.fromkeys(name for gene in genes for name in gene.names))
    cells = [_cells(gene, names) for gene in genes]
    # Sites that do not vary say nothing of linkage, and most sets of loci go no further than this.
    varying = [each[:, needs_change(each)] for each in cells]
    gene_of = np.repeat(np.arange(len(genes)), [each.shape[1] for each in varying])
    if gene_of.size:
        # Markers would choose so many rows by themselves, but without saying which.
        rows = np.sort(np.random.default_rng(SEED).permutation(len(names))[:MAX_INDIVIDUALS])
        markers = Markers.of(Sample(_text(np.hstack(varying)[rows], genes[0].alphabet), ploidy=1))
        is_linked = _share_a_genealogy(genes, markers, gene_of[markers.columns], _places(genes, names)[rows])
    else:
        is_linked = _are_declared(genes)
    return [_joined(genes, names, cells)] if is_linked else list(samples)


def _may_be_linked(genes: Sequence[Sample]) -> bool:
    """The rows must be the same individuals, read in the same way."""
    inheritances = {gene.inheritance for gene in genes} - {None}
    if len(inheritances) > 1 or inheritances.intersection(NUCLEAR):
        return False
    if len(genes) > MAX_UNDECLARED_GENES and not _are_declared(genes):
        return False
    if len({(gene.alphabet, gene.root, gene.conflicts) for gene in genes}) > 1:
        return False
    if any(gene.ploidy > 1 or gene.n != len(set(gene.names)) for gene in genes):
        return False
    seen = Counter(name for gene in genes for name in gene.names)
    return all(np.mean([seen[name] > 1 for name in gene.names]) >= SHARED_NAMES for gene in genes)


def _have_names(genes: Sequence[Sample]) -> bool:
    """Rows that are merely numbered need not be the same individuals."""
    return any(gene.names != tuple(map(str, range(1, gene.n + 1))) for gene in genes)


def _are_declared(genes: Sequence[Sample]) -> bool:
    return any(gene.inheritance in UNIPARENTAL for gene in genes) and _have_names(genes)


def _places(genes: Sequence[Sample], names: Sequence[str]) -> Integers:
    """A number for the population of each name."""
    labels = dict(pair for gene in genes for pair in zip(gene.names, gene.populations or (), strict=False))
    return np.unique([labels.get(name, "") for name in names], return_inverse=True)[1]


def _share_a_genealogy(
    genes: Sequence[Sample], markers: Markers, gene_of: Integers, places: Integers
) -> bool:
    """Unlinked loci agree too where populations differ, so only agreement within populations counts."""
    rng, across = np.random.default_rng(SEED), gene_of[:, None] != gene_of
    seen = markers.rarest()
    shuffled = np.mean([markers.shuffled(rng).rarest() for _ in range(SHUFFLES)], axis=0)
    seen_across, shuffled_across = seen[across].sum() / 2, shuffled[across].sum() / 2
    within = seen[~across].sum() / max(shuffled[~across].sum(), 1)
    is_free = seen_across > (within + EXTRA_FREEDOM) * shuffled_across
    if _are_declared(genes):
        # Hot spots can make one gene's sites look much freer than another's, but not as free as chance.
        return not (is_free and seen_across > max(0.7 * shuffled_across, TELLING_GAMETES))
    if is_free:
        return False
    is_plain = genes[0].alphabet == BASES and _have_names(genes) and not (places.any() and seen_across)
    if is_plain and Evidence.of(genes).log_odds >= DECISIVE_LOG_ODDS:
        return True
    ranks = np.argsort(np.argsort(places))
    for _ in range(PERMUTATIONS):
        orders = np.argsort(places + rng.random((len(genes), len(places))))[:, ranks]
        apart = replace(markers, doses=np.take_along_axis(markers.doses, orders[gene_of].T, axis=0))
        if apart.rarest()[across].sum() / 2 <= seen_across:
            return False
    return True


def _cells(gene: Sample, names: Sequence[str]) -> Alleles:
    """The gene's cells for each of the names, which are missing for an individual that lacks it."""
    rows = {name: row for row, name in enumerate(gene.names)}
    cells = np.pad(gene.patterns.cells, ((0, 1), (0, 0)), constant_values=MISSING)
    return cells[[rows.get(name, -1) for name in names]]


def _text(cells: Alleles, alphabet: str) -> list[str]:
    letters = LETTERS if alphabet == BASES else "?01".ljust(len(LETTERS), "?")
    return [row.tobytes().decode() for row in np.frombuffer(letters.encode(), np.uint8)[cells]]


def _joined(genes: Sequence[Sample], names: list[str], cells: Sequence[Alleles]) -> Sample:
    first, lengths = genes[0], [gene.patterns.length or 0 for gene in genes]
    matrix, labels, dates = np.hstack(cells), dict[str, str](), dict[str, str]()
    for gene in genes:
        labels.update(zip(gene.names, gene.populations or (), strict=False))
        dates.update(zip(gene._given.names, gene._given.dates or (), strict=False))
    if first.root not in _ROOTS:
        matrix = np.vstack([matrix, np.hstack([np.asarray(gene.patterns.outgroup) for gene in genes])])
        names = [*names, first.root]
        if labels:
            labels[first.root] = "outgroup"
    sources = [gene.source or f"locus {number}" for number, gene in enumerate(genes, 1)]
    note = (
        f"The {len(genes)} loci ({listed(sources, 4)}) are from the same individuals and share one "
        "genealogy, so they were joined end to end. θ, rates per locus and positions refer to the whole."
    )
    rows = Rows(
        _text(matrix, first.alphabet),
        names,
        populations=[labels.get(name, "unlabelled") for name in names] if labels else None,
        notes=(note, *dict.fromkeys(each for gene in genes for each in gene.reading_notes)),
        sites_only=not all(lengths) or sum(lengths) > matrix.shape[1],
        length=sum(lengths) if all(lengths) else None,
        dates=[dates.get(name, "") for name in names] if dates else None,
        date_unit=first._given.date_unit,
    )
    options = Options(
        root=first.root,
        conflicts=first.conflicts,
        inheritance=next((gene.inheritance for gene in genes if gene.inheritance), None),
        recombining=all(gene.recombining for gene in genes),
        ploidy=1,
        dates=first._options.get("dates"),
        pool=all(gene.pool for gene in genes),
        random_sample=all(gene.random_sample for gene in genes),
    )
    return Sample._from_alignment(
        align(rows), " + ".join(sources) if len(genes) < 4 else "joined loci", options
    )
