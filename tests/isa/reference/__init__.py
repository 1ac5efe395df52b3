"""What each instruction computes, by AMD's ISA manuals. It shares nothing with the executor."""

from . import arithmetic, conversion, integer

__all__ = ["arithmetic", "conversion", "integer"]  # they fill operation.VECTOR
