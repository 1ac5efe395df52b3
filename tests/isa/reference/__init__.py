"""What each instruction computes, by measurements on cards and otherwise by AMD's ISA manuals.

It shares nothing with the executor.
"""

from . import arithmetic, conversion, division, integer

__all__ = ["arithmetic", "conversion", "division", "integer"]  # they fill operation.VECTOR
