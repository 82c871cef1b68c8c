"""The homoplasy up to which figures that take no account of hidden mutations are given by default."""

from coalescent.errors import ConflictError
from coalescent.gene_trees.conflicts import SPLIT
from coalescent.samples.data import Data, each_locus
from coalescent.samples.loci import Loci
from coalescent.samples.sample import Sample

MAX_HOMOPLASY = 0.3


def past_limit(data: Data | Loci) -> tuple[str, ...]:
    """Past the limit the default refuses, and a forced split gets this reason for doubt."""
    return tuple(filter(None, each_locus(data, _doubt)))[:1]


def _doubt(sample: Data) -> str | None:
    if not isinstance(sample, Sample) or sample.treatment.action != "split" or not sample.treatment.reliable:
        return None
    homoplasy = sample.treatment.homoplasy or 0.0
    if homoplasy <= MAX_HOMOPLASY:
        return None
    reason = (
        "too many changes are repeats for a figure that does not allow for hidden mutations "
        f"(homoplasy h = {homoplasy:.2f}, above {MAX_HOMOPLASY:.2f})"
    )
    if sample.conflicts == "auto":
        raise ConflictError(
            f"{reason}. Use mle, posterior or ancestry, which allow for them, or force an unreliable result: "
            f"{SPLIT}."
        )
    return f"The result is unreliable: {reason}."
