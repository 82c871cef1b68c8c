"""The record of what was done to a sample to fit it to the infinite-sites model."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Treatment:
    """What was done about conflicting sites, and what the guards found. A figure not computed is ``None``.

    Attributes
    ----------
    action
        ``"none"``, ``"split"`` or ``"drop"``.
    variable_sites, minimum_changes
        S, and K: the sum over those sites of their number of alleles less one.
    parsimony_length, homoplasy
        P, the changes on the shortest tree found, and h = (P − K) / P.
    mutations
        The mutations in the gene tree.
    informative_sites, recombination_p
        m, and the p-value of the PHI test on those sites.
    seed
        The fixed seed of the search and the test.
    changes_per_site
        (position, changes) for each site that changes more than once on that tree, most changes first.
    dropped_sites, masked_sites
        The positions that ``conflicts="drop"`` and ``mask`` left out.
    overrides
        The options that replaced the default treatment or skipped a guard.
    warned
        Sites were split at h > 0.05, where hidden mutations matter.
    reliable
        False if the treatment was forced on data that the default refuses.
    notes
        All of this in sentences for the user.
    """

    action: str
    variable_sites: int
    minimum_changes: int
    parsimony_length: int | None = None
    homoplasy: float | None = None
    mutations: int
    informative_sites: int | None = None
    recombination_p: float | None = None
    seed: int | None = None
    changes_per_site: tuple[tuple[int, int], ...] = ()
    dropped_sites: tuple[int, ...] = ()
    masked_sites: tuple[int, ...] = ()
    overrides: tuple[str, ...] = ()
    warned: bool = False
    reliable: bool = True
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields, in the types of JSON."""
        fields = {
            key: list(value) if isinstance(value, tuple) else value for key, value in asdict(self).items()
        }
        fields["changes_per_site"] = [
            {"position": at, "changes": count} for at, count in self.changes_per_site
        ]
        return fields
