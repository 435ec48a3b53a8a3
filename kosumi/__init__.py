"""An AlphaGo Zero-style self-play cluster. docs/library.md describes what is exported here.

`__init__.pyi` lists the exports. Each is imported on first use, so that the command line starts
without JAX. Everything else is internal.
"""

import lazy_loader

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in __all__ if name != "Chess"]  # so that `import *` needs no extra


def __dir__() -> list[str]:
    return __all__
