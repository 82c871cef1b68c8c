"""The ``coalescent`` command. Each subcommand is a module with ``configure(parser)`` and ``run(args)``."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
