"""Test cases for each instruction: they draw a form of it, and then act as it should."""

from . import (control, cross_lane, data_share, descriptors, dot, image_sample, image_transfer,
               interpolation, memory, packed, scalar, small_floats, typed_buffer, vector)

__all__ = ["control", "cross_lane", "data_share", "descriptors", "dot", "image_sample",
           "image_transfer", "interpolation", "memory", "packed", "scalar", "small_floats",
           "typed_buffer", "vector"]  # they fill case.RECIPES
