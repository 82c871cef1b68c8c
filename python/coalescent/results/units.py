"""The names of units."""

from coalescent.models.inheritance import INHERITANCE


def time_unit(inheritance: str | None) -> str:
    """The time in which a locus mutates θ times. Without word of its inheritance, that of ``ms``."""
    return f"{INHERITANCE[inheritance or 'autosomal'].copies}N generations"
