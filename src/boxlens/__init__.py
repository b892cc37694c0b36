"""See why each box of an object detector is right or wrong. Only the names in `__all__` are public."""

import lazy_loader

# __init__.pyi lists the names. Each is imported when first used, so that a command loads only its own part.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
