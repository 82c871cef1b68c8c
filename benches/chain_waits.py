"""The CPU seconds that each real file takes with the default settings, without Python's start."""

import time

import coalescent as co
from chain_inputs import REAL
from harness import figure, table

# These list each haplotype once, or hold several populations.
OPTIONS = {
    "dusky_dolphins": {"random_sample": True, "pool": True},
    "vigilant_dloop": {"random_sample": True, "pool": True},
    "popart_traits": {"pool": True},
}
QUESTIONS = {
    "`mle`": (co.mle, {}),
    "`posterior`": (co.posterior, {}),
    "`ancestry`": (co.ancestry, {}),
    "`mle --fit-growth`": (co.mle, {"fit_growth": True}),
    "`ancestry --fit-growth`": (co.ancestry, {"fit_growth": True}),
}


def cell(sample: co.Sample, question: str) -> str:
    (estimate, options), start = QUESTIONS[question], time.process_time()
    result = estimate(sample, random_seed=1, num_threads=1, **options)
    return figure(time.process_time() - start) + ("" if result.method == "mcmc" else "†")


paths = sorted(path for path in (REAL / "real").glob("*") if path.suffix != ".tsv")
samples = {path.stem: co.read(path, **OPTIONS.get(path.stem, {})) for path in paths}
table(
    ["File", *QUESTIONS],
    (
        [name.replace("_", " "), *(cell(sample, each) for each in QUESTIONS)]
        for name, sample in samples.items()
    ),
)
