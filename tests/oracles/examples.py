"""Small alignments with a known story, for the tests of pictures, reports and the app."""

import msprime

# Two populations that clearly differ, with some variation within each.
_NORTH = ["AAAAAAAAAAAA"] * 4 + ["GAAAAAAAAAAA"] * 3 + ["GGAAAAAAAAAA", "AAGAAAAAAAAA"]
_SOUTH = ["AAAGGGGGAAAA"] * 5 + ["AAAGGGGGGAAA"] * 2 + ["AAAGGGGGAGGA"] * 2
TWO = {
    f"{place}_{'abcdefghi'[number]}": row + "CT" * 100
    for place, rows in (("north", _NORTH), ("south", _SOUTH))
    for number, row in enumerate(rows)
}


def simulated(samples, demography, rate, seed, length=500):
    """The sequences of a haploid locus that does not recombine."""
    trees = msprime.sim_ancestry(
        samples, demography=demography, ploidy=1, sequence_length=length, random_seed=seed
    )
    mutated = msprime.sim_mutations(trees, rate, model=msprime.HKY(10), random_seed=seed)
    return list(mutated.alignments(reference_sequence=("ACGT" * length)[:length]))


def dated_fasta(years=range(1980, 2010, 2), size=10):
    """One sequence from each year, which ends its name, at 0.002 substitutions per site per year."""
    samples = [msprime.SampleSet(1, time=max(years) - year) for year in years]
    rows = simulated(samples, msprime.Demography.isolated_model([size]), 0.002, 1, 300)
    return "".join(
        f">s{number}|{year}\n{row}\n" for number, (year, row) in enumerate(zip(years, rows, strict=True))
    )
