"""Files to samples and back, with a module for each format."""

import lazy_loader

# The modules in the stub beside this file load on first use, so that a command waits only for its own format.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
