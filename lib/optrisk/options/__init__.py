"""Chains of options, the day's market and hedged returns."""

import lazy_loader

# Lazy, so that a job imports, and is rerun for, only the modules that it uses.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
