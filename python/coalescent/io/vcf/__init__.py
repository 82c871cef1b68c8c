"""VCF files, which are read a piece at a time: as samples, or as tallies in memory that does not grow."""

from coalescent.io.vcf.loci import is_autosomal
from coalescent.io.vcf.rows import parse

__all__ = ["is_autosomal", "parse"]
