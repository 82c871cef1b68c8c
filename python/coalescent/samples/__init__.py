"""The data that analyses take: samples, allele counts and several loci."""
