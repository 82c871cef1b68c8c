from pathlib import Path

import pytest

import coalescent as co


@pytest.fixture(scope="session")
def five_places_file():
    """Forty sequences from msprime, named for places A to E. Site 27 has three alleles."""
    return Path(__file__).parent / "data" / "five_places.fasta"


@pytest.fixture(scope="session")
def five_places(five_places_file):
    return co.read(
        five_places_file, population_map={name: name[0] for name in co.read(five_places_file).names}
    )
