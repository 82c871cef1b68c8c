"""Sites that break the infinite-sites model: their treatment, its guards, and what the user is told."""

from dataclasses import dataclass, replace

import numpy as np

from coalescent import _core
from coalescent._util.arrays import Alleles, Integers, totals
from coalescent._util.checks import resolve_threads
from coalescent._util.wording import counted, listed
from coalescent.alignments.sites import Sites, distinct_rows
from coalescent.errors import ConflictError
from coalescent.gene_trees.gene_tree import GeneTree, Mutations, build, fits_one_tree
from coalescent.gene_trees.parsimony import Parsimony
from coalescent.gene_trees.treatment import Treatment

CHOICES = ("auto", "split", "drop", "error")
SEED = 1
SHUFFLES = 9_999
REFUSAL_P = 0.01
MAX_HOMOPLASY = 0.60
# Above this, recombination that the PHI test missed is a likely cause, unless the sites show that they
# repeat: one has three alleles, or at least this share of the locus varies.
SUSPECT_HOMOPLASY = 0.30
CROWDED = 0.01
WARNING_HOMOPLASY = 0.05
FEW_INFORMATIVE_SITES = 20
MAX_HAPLOTYPES = 5_000
MAX_INFORMATIVE_SITES = 10_000

SPLIT = '--conflicts split (in Python, conflicts="split")'
_DROP = '--conflicts drop (in Python, conflicts="drop")'
_FORCE = f"force the split, with the result marked unreliable: {SPLIT}"
_IF_RECOMBINING = (
    "estimate θ and growth with mle, which allows for recombination",
    "declare that the locus cannot recombine, as for mtDNA or Y: --non-recombining (in Python, "
    "recombining=False)",
)


@dataclass(frozen=True)
class _Evidence:
    """What the guards found. ``objections`` are the reasons for which the default would have refused."""

    informative_sites: int
    objections: tuple[str, ...]
    p: float | None = None
    parsimony: Parsimony | None = None
    homoplasy: float | None = None


def treat(
    sample: Sites,
    ancestor: Alleles | None,
    rows: Integers,
    conflicts: str,
    recombining: bool,
    length: int | None,
) -> tuple[GeneTree, Treatment]:
    """The gene tree of the sample, and what was done to get one. ``rows`` gives each row's haplotype."""
    sites, index = _canonical(sample, ancestor)
    rooted = ancestor is not None
    origin = int(index[-1] if rooted else sites.counts.argmax())
    size, least = len(sites.positions), _minimum_changes(sites)

    def tree_of(mutations: Mutations) -> GeneTree:
        return build(mutations, sites, origin, rooted, index[rows])

    if fits_one_tree(sites):
        tree = tree_of(Mutations.one_per_site(sites, np.arange(size)))
        return tree, Treatment(
            action="none",
            variable_sites=size,
            minimum_changes=least,
            parsimony_length=least,
            homoplasy=0.0,
            mutations=tree.num_mutations,
        )
    if conflicts == "error":
        raise ConflictError(
            f"{_first_conflict(sites)}, which the infinite-sites model does not allow. To split such sites "
            'into single mutations, use --conflicts auto (in Python, conflicts="auto").'
        )

    evidence = _guard(sites, conflicts, recombining, length)
    parsimony = evidence.parsimony
    dropping = conflicts == "drop"
    kept = _compatible_sites(sites) if dropping else np.arange(size)
    tree = tree_of(
        parsimony.mutations() if parsimony and not dropping else Mutations.one_per_site(sites, kept)
    )
    overrides = {f"conflicts={conflicts}": conflicts != "auto", "recombining=False": not recombining}
    treatment = Treatment(
        action="drop" if dropping else "split",
        variable_sites=size,
        minimum_changes=least,
        parsimony_length=parsimony.length if parsimony else None,
        homoplasy=evidence.homoplasy,
        mutations=tree.num_mutations,
        informative_sites=evidence.informative_sites,
        recombination_p=evidence.p,
        seed=SEED,
        changes_per_site=parsimony.recurrent_sites() if parsimony else (),
        dropped_sites=tuple(np.setdiff1d(sites.positions, sites.positions[kept]).tolist()),
        overrides=tuple(option for option, given in overrides.items() if given),
        warned=not dropping and (evidence.homoplasy or 0) > WARNING_HOMOPLASY,
        reliable=not evidence.objections,
    )
    return tree, replace(treatment, notes=_notes(treatment, evidence, recombining))


def with_ancestor(sample: Sites, ancestor: Alleles | None) -> Sites:
    """The sites with a known root as one more row, last, which no sequence is counted in."""
    if ancestor is None:
        return sample
    return replace(sample, alleles=np.vstack([sample.alleles, ancestor]), counts=np.append(sample.counts, 0))


def _canonical(sample: Sites, ancestor: Alleles | None) -> tuple[Sites, Integers]:
    """Sites by position and haplotypes sorted, so that no tie is broken by the order of the user's file."""
    given = with_ancestor(sample, ancestor).only(np.argsort(sample.positions, kind="stable"))
    alleles, index = distinct_rows(given.alleles, sort=True)
    return replace(given, alleles=alleles, counts=totals(index, given.counts, len(alleles))), index


def _minimum_changes(sites: Sites) -> int:
    return int((sites.num_alleles - 1).sum())


def _compatible_sites(sites: Sites) -> Integers:
    kept = sites.num_alleles == 2
    kept[_core.sites_to_drop(sites.alleles, resolve_threads(None))] = False
    return np.flatnonzero(kept)


def _guard(sites: Sites, conflicts: str, recombining: bool, length: int | None) -> _Evidence:
    """Runs the guards, the cheapest first. Under ``auto`` the first objection is a refusal."""
    # Informative among sequences, not distinct haplotypes: the guard's error rates were measured so.
    sampled = sites.alleles[sites.counts > 0][:, (sites.allele_counts > 1).sum(axis=0) > 1]
    informative = sampled.shape[1]
    if len(sampled) > MAX_HAPLOTYPES or informative > MAX_INFORMATIVE_SITES:
        objection = (
            f"the parsimony search takes up to {MAX_HAPLOTYPES:,} haplotypes and {MAX_INFORMATIVE_SITES:,} "
            f"informative sites, and these data have {len(sampled):,} and {informative:,}"
        )
        if conflicts != "drop":
            raise ConflictError(f"sites conflict, but {objection}. Analyse a part of them, or use {_DROP}.")
        return _Evidence(informative, (f"the guards were not run, since {objection}",))

    objections = []

    def protest(objection: str, *cures: str) -> None:
        if conflicts == "auto":
            raise ConflictError(
                f"{objection}. You can:\n" + ";\n".join(f"  - {cure}" for cure in cures) + "."
            )
        objections.append(objection)

    p = _core.phi_p_value(sampled, SHUFFLES, SEED, resolve_threads(None)) if recombining else None
    if p is not None and p <= REFUSAL_P:
        protest(
            f"the conflicts between sites look like recombination (PHI test, p = {p:.2g}), so the locus has "
            "no single TMRCA and splitting its sites would inflate θ",
            *_IF_RECOMBINING,
        )

    parsimony = Parsimony.search(sites, SEED)
    homoplasy = (parsimony.length - _minimum_changes(sites)) / parsimony.length
    repeats = f"too many changes are repeats (homoplasy h = {homoplasy:.2f}, above"
    # Where nearly every column varies, the others were cut out, and the length says nothing.
    varying = len(sites.positions) / length if length else 0.0
    crowded = CROWDED <= varying < 0.9 or (sites.num_alleles > 2).any()
    if homoplasy > MAX_HOMOPLASY:
        objections.append(f"{repeats} {MAX_HOMOPLASY:.2f}) for the infinite-sites model")
    elif homoplasy > SUSPECT_HOMOPLASY and recombining and not crowded:
        protest(
            f"{repeats} {SUSPECT_HOMOPLASY:.2f}) for data with no other sign of hot spots, so recombination "
            "is the likelier cause and would make θ too high",
            *_IF_RECOMBINING,
            _FORCE,
        )
    return _Evidence(informative, tuple(objections), p, parsimony, homoplasy)


def _first_conflict(sites: Sites) -> str:
    """Names a site with too many alleles, or else two sites that show all four gametes."""
    if (sites.num_alleles > 2).any():
        site = sites.num_alleles.argmax()
        sampled = np.count_nonzero(sites.allele_counts[:, site])
        with_root = ", counting the root's" if sampled < sites.num_alleles[site] else ""
        return f"site {sites.positions[site]} has {sites.num_alleles[site]} alleles{with_root}"
    first, *others = np.flatnonzero(sites.conflicts)
    pairs = (sites.only(np.array([first, other])) for other in others)
    pair = next(pair for pair in pairs if not fits_one_tree(pair))
    with_root = ", counting the root's" if len(np.unique(pair.alleles[pair.counts > 0], axis=0)) < 4 else ""
    return f"sites {pair.positions[0]} and {pair.positions[1]} show all four gametes{with_root}"


def _notes(done: Treatment, evidence: _Evidence, recombining: bool) -> tuple[str, ...]:
    if done.action == "drop":
        notes = [
            f"Dropped {len(done.dropped_sites):,} of {counted(done.variable_sites, 'variable site')} "
            f"({listed(done.dropped_sites)}) to remove the conflicts. Their mutations are lost, which makes "
            "θ too low."
        ]
    else:
        changes = sum(count for _, count in done.changes_per_site)
        notes = [
            f"Split {counted(len(done.changes_per_site), 'site')} into {changes:,} mutations to fit the "
            f"infinite-sites model (homoplasy h = {done.homoplasy:.2f}); the gene tree has "
            f"{counted(done.mutations, 'mutation')}."
        ]
    notes += [f"The result is unreliable: {objection}." for objection in evidence.objections]
    if done.warned:
        notes.append(
            "At this level of homoplasy the split misses some mutations, which makes θ and ages too low and "
            "growth too high. By default, mle, posterior and ancestry allow for them."
        )
    if not recombining:
        notes.append("The locus was declared non-recombining, so it was not tested for recombination.")
    elif evidence.p is not None and evidence.p > REFUSAL_P:
        is_weak = evidence.informative_sites < FEW_INFORMATIVE_SITES
        weak = ", though with so few it has little power" if is_weak else ""
        notes.append(
            f"The PHI test on {evidence.informative_sites:,} informative sites did not detect recombination "
            f"(p = {evidence.p:.2g}){weak}."
        )
    return tuple(notes)
