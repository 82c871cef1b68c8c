"""Pictures of results. Each function draws one result on the Axes that it is given."""

from coalescent._util.extras import require

require("matplotlib", "plot")

# Importing a module of plots registers its pictures.
from coalescent.output.plots import (  # noqa: E402, F401
    abc,
    ages,
    comparison,
    configurations,
    descriptive,
    history,
    likelihoods,
    migration,
    network,
    runs,
    spectrum,
    trees,
)
