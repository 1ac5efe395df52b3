"""What each instruction computes, according to AMD's ISA manuals. Shares nothing with the executor."""

from . import arithmetic, conversion, integer

__all__ = ["arithmetic", "conversion", "integer"]  # they fill operation.VECTOR
