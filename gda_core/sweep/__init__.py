"""Experiments: any methods, over one or two parameters, over seeded label draws that they share."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
