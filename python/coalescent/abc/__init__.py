"""Approximate Bayesian computation: simulate a table, compare an observation with it, and check the fit."""

import lazy_loader

# The names in the stub beside this file load on first use, so that a command waits only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
