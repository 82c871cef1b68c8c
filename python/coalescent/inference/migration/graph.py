"""The fitted model as a demes graph."""

import math
from dataclasses import dataclass
from typing import Any

from coalescent._util.extras import require
from coalescent.models.demes_graph import to_demes
from coalescent.models.demography import Populations

# Only ratios can be known without a mutation rate and a generation time, so the first size is then this.
NOMINAL_SIZE = 10_000


@dataclass(frozen=True)
class Scale:
    """The locus's mutations in a year, the years in a generation, and a split's age in mutations."""

    rate: float | None
    generation_years: float | None
    split: float | None


def demes_graph(populations: Populations, theta: float, ancestral_theta: float | None, scale: Scale) -> Any:
    """``theta`` is the first population's. Sizes are the N of θ = 4Nμ, as for diploids."""
    if scale.rate and scale.generation_years:
        mutations, years = scale.rate * scale.generation_years, scale.generation_years
        size, origin = theta / (4 * mutations), "The mutation rate is"
    else:
        # No population may be so small that its migrants outnumber it.
        size, years = max(NOMINAL_SIZE, math.ceil(max(map(sum, populations.migration)))), None
        mutations, origin = theta / (4 * size), "The scale is arbitrary, and supposes a mutation rate of"
    fields = to_demes(populations, size, years).asdict()
    fields["description"] = (
        f"Posterior medians. Sizes are the N of theta = 4 N mu. {origin} {mutations:.6g} per locus and "
        "generation."
    )
    if ancestral_theta and scale.split:
        time, name = scale.split / mutations * (years or 1), "ancestral"
        while any(deme["name"] == name for deme in fields["demes"]):
            name += "_"
        for deme in fields["demes"]:
            deme.update(start_time=time, ancestors=[name], proportions=[1])
        for route in fields["migrations"]:
            route.update(start_time=time)
        fields["demes"].insert(
            0, {"name": name, "epochs": [{"start_size": size * ancestral_theta / theta, "end_time": time}]}
        )
    return require("demes", "demes").Graph.fromdict(fields)
