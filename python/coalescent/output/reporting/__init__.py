"""Reports: which analyses to run, what each result says, and the page and files that show it."""

# Importing a module of findings registers its sections.
from coalescent.output.reporting import data, descriptions, gene_flow, inferences, populations, studies  # noqa: F401
