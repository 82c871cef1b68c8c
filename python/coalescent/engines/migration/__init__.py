"""The Markov chain under migration between populations. ``docs/migration.md`` describes it."""
