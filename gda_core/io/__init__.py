"""Input and output of user data. Names are imported lazily, so that `gda run --help` starts quickly."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
