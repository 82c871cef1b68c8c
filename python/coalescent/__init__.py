"""What a sample of DNA sequences says about θ, under the coalescent.

Units are those of ``ms``: θ = 4Nμ per locus, and time in 4N generations.
"""

import lazy_loader

# The names in the stub beside this file load on first use, so that a command waits only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
