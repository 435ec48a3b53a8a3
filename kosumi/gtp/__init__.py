"""`kosumi gtp`: a network that plays Go over the Go Text Protocol, version 2."""

from kosumi.gtp.commands import Gtp
from kosumi.gtp.protocol import CommandError

__all__ = ["CommandError", "Gtp"]
