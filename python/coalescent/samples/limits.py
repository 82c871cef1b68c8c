"""The homoplasy up to which each quantity is given by default."""

from coalescent.errors import ConflictError
from coalescent.gene_trees.conflicts import MAX_HOMOPLASY, SPLIT
from coalescent.samples.data import Data, sequences_of
from coalescent.samples.loci import Loci

FEW_SEQUENCES = 20
UNCORRECTED = "a figure that is not corrected for hidden mutations"
# With few sequences, and with more. No gene tree is made past the limit for θ.
LIMITS = {"θ": (MAX_HOMOPLASY,) * 2, "growth": (0.2, 0.4), "ages": (0.4, 0.5), UNCORRECTED: (0.3, 0.3)}


def past_limit(data: Data | Loci, quantity: str) -> tuple[str, ...]:
    """Past a quantity's limit the default refuses, and a forced split gets this reason for doubt."""
    doubts = []
    for number, sample in enumerate(sequences_of(data), 1):
        if sample.treatment.action != "split":
            continue
        homoplasy, limit = sample.treatment.homoplasy or 0.0, LIMITS[quantity][sample.n >= FEW_SEQUENCES]
        if homoplasy > limit and sample.treatment.reliable:
            where = f" at locus {number}" * isinstance(data, Loci)
            reason = (
                f"too many changes are repeats{where} for {quantity} (homoplasy h = {homoplasy:.2f}, above "
                f"{limit:.2f})"
            )
            if sample.conflicts == "auto":
                raise ConflictError(
                    f"{reason}. You can estimate θ alone with mle, use a program with a finite-sites model, "
                    f"or force an unreliable result: {SPLIT}."
                )
            doubts.append(f"The result is unreliable: {reason}.")
    return tuple(doubts[:1])
