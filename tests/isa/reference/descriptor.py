"""Where a buffer descriptor sends an access, as measured on gfx950, gfx1030, gfx1100 and gfx1201."""

from dataclasses import dataclass

from targets import Target

STRUCTURED, INDEX_ONLY, UNCHECKED, RAW = range(4)  # OOB_SELECT


@dataclass
class Descriptor:
    target: Target
    stride: int
    records: int
    format: int
    swizzle: int
    index_stride: int
    add_tid: bool
    check: int

    def upper_words(self) -> list[int]:
        """Without the base address."""
        generation = self.target.generation
        return [self.stride << 16 | self.swizzle << (30 if generation >= 11 else 31), self.records,
                0xFAC | self.format << (15 if generation == 9 else 12) | self.add_tid << 23
                | self.index_stride.bit_length() - 4 << 21 | self.check << 28]

    def swizzles(self, has_index: bool) -> bool:
        if self.target.generation >= 11:
            return bool(self.swizzle) and (has_index or self.add_tid)
        return bool(self.swizzle) and (self.add_tid or not self.target.is_cdna2)

    def adds_lane(self, has_index: bool) -> bool:
        if has_index and self.target.generation >= 11:
            return False
        return self.add_tid and (not has_index or not self.target.is_cdna2 or bool(self.swizzle))

    def position(self, index: int | None, offset: int, lane: int) -> int:
        """Of a byte of an untyped access, from the base and the scalar offset."""
        adds_lane = self.adds_lane(index is not None)
        record = (index or 0) + lane * adds_lane
        stride = self.stride + (self.format << 14) * (adds_lane and self.target.generation == 9)
        if not self.swizzles(index is not None):
            return record * stride + offset
        element = 16 if self.swizzle == 3 else 4
        group, member = divmod(record, self.index_stride)
        column, byte = divmod(offset, element)
        return (group * stride + column * element) * self.index_stride + member * element + byte

    def holds(self, index: int | None, offset: int, size: int, scalar: int, lane: int) -> bool:
        """Whether size bytes at offset are bound and in range."""
        generation = self.target.generation
        if not self.format and not (generation == 9 and self.add_tid):
            return False
        if generation == 9:
            if index is None and self.add_tid:
                return True
            if index is not None and self.stride:
                return index < self.records
            return scalar + offset + size <= self.records
        record = (index or 0) + lane * self.adds_lane(index is not None)
        if self.check == STRUCTURED:
            return record < self.records and offset + (1 if generation == 10 else size) <= self.stride
        if self.check != RAW:
            return record < self.records if self.check == INDEX_ONLY else self.records != 0
        if self.swizzles(index is not None) and self.stride:
            return record < self.records - scalar and offset + size <= self.stride
        return offset + size <= self.records - scalar
