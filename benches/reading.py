"""``coalescent check`` on large files, and the streaming of VCFs."""

import gzip
import math
import sys
from importlib.util import find_spec
from pathlib import Path

import msprime
import numpy as np

from harness import COALESCENT, SCRATCH, arguments, figure, table, whole_command

args = arguments(__doc__)
folder = Path(SCRATCH.name)


def genomes(n: int, length: int, theta: float) -> list[str]:
    trees = msprime.sim_ancestry(
        n, ploidy=1, population_size=0.5, sequence_length=length, random_seed=args.seed
    )
    trees = msprime.sim_mutations(trees, theta / length, model=msprime.HKY(20), random_seed=args.seed)
    return list(trees.alignments(reference_sequence="A" * length))


def fasta(rows: list[str]) -> str:
    return "".join(f">s{index}\n{row}\n" for index, row in enumerate(rows))


def vcf(samples: int, records: int) -> str:
    calls = np.array([b"0|0\t", b"0|1\t", b"1|0\t", b"1|1\t"])
    rng = np.random.default_rng(args.seed)
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"] + [
        f"s{index}" for index in range(samples)
    ]
    rows = (
        calls[rng.choice(4, samples, p=[0.97, 0.01, 0.01, 0.01])].tobytes().decode()[:-1]
        for _ in range(records)
    )
    body = "".join(f"1\t{at}\t.\tA\tG\t.\t.\t.\tGT\t{row}\n" for at, row in enumerate(rows, 1))
    return "##fileformat=VCFv4.2\n" + "\t".join(header) + "\n" + body


mitochondria = genomes(1000, 16_569, 300)
named = "".join(f"s{index} {row}\n" for index, row in enumerate(mitochondria))
files = {
    "1,000 mitochondrial genomes, FASTA": fasta(mitochondria).encode(),
    "the same, gzipped": gzip.compress(fasta(mitochondria).encode(), 1),
    "the same, PHYLIP": f"1000 16569\n{named}".encode(),
    "the same, NEXUS": f"#NEXUS\nbegin data; dimensions ntax=1000 nchar=16569; matrix\n{named};end;".encode(),
    "100,000 sequences of 650 bases, FASTA": fasta(genomes(100_000, 650, 10)).encode(),
    "2,500 samples by 20,000 random records, VCF": vcf(2500, 20_000).encode(),
}


def check(name: str) -> list[str]:
    (path := folder / "data").write_bytes(files[name])
    seconds, megabytes = whole_command([COALESCENT, "check", path], args.repeats)
    return [name, f"{len(files[name]) / 1e6:.0f}", f"{seconds:.2f}", f"{megabytes:.0f}"]


table(["File", "MB", "Seconds", "Peak MB"], map(check, files))


# The peer decodes the genotypes and counts their alleles. It is timed if this Python can import it.
ALLEL = (
    "import sys, allel; chunks = allel.iter_vcf_chunks(sys.argv[1], ['calldata/GT'], chunk_length=8192)[3]\n"
    "for chunk, *_ in chunks: allel.GenotypeArray(chunk['calldata/GT']).count_alleles()"
)
OURS = "import sys, coalescent; coalescent.read_tallies(sys.argv[1])"


def streamed(samples: int, records: int) -> list[str]:
    (path := folder / "data").write_text(vcf(samples, records))
    seconds, megabytes = whole_command([sys.executable, "-c", OURS, path], args.repeats)
    peer = (
        whole_command([sys.executable, "-c", ALLEL, path], args.repeats)[0]
        if find_spec("allel")
        else math.nan
    )
    size = f"{path.stat().st_size / 1e6:.0f}"
    return [
        f"{samples:,} samples by {records:,} records",
        size,
        f"{seconds:.2f}",
        f"{megabytes:.0f}",
        figure(peer),
    ]


shapes = [(100, 50_000), (100, 500_000), (2500, 20_000)]
table(
    ["Streamed VCF", "MB", "Seconds", "Peak MB", "scikit-allel, seconds"],
    (streamed(*shape) for shape in shapes),
)
