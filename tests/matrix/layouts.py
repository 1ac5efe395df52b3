"""Where each element of a matrix lies, case by case as AMD's documents give it.

The sources are the ISA manuals and AMD's Matrix Instruction Calculator. Where they differ, on
broadcasts within groups of blocks and on the 4x4 result in f64, this follows the calculator.

A place is a lane and an item. A lane's items are packed into its registers from bit 0 up.
"""

from dataclasses import dataclass

Place = tuple[int, int]


@dataclass(frozen=True)
class Shape:
    generation: int
    lanes: int
    size: int  # M, which equals N
    depth: int  # K
    blocks: int
    sparse: bool

    def input(self, is_a: bool, bits: int, block: int, i: int, k: int) -> Place:
        """A[i][k] or B[k][i]. For a sparse A, k counts only the elements that are stored."""
        if self.generation == 11:
            return i, k
        if self.generation == 12:
            group, item = (self._gfx12_sparse if self.sparse else self._gfx12_dense)(is_a, bits, k)
            return 16 * group + i, item
        depth = self.depth // 2 if self.sparse and is_a else self.depth
        per_lane = depth * self.size * self.blocks // 64
        if per_lane * bits == 256:  # each half of K has four registers
            half, k = divmod(k, depth // 2)
            per_lane //= 2
            return i + self.size * (k // per_lane), half * per_lane + k % per_lane
        return i + self.size * (block + self.blocks * (k // per_lane)), k % per_lane

    def _gfx12_dense(self, is_a: bool, bits: int, k: int) -> tuple[int, int]:
        if bits == 4 and self.depth == 16:
            return k // 8, k % 8
        if self.lanes == 32:
            return {16: (k // 4 % 2, k // 8 * 4 + k % 4), 8: (k // 8, k % 8), 4: (k // 16, k % 16)}[bits]
        return {16: (k // 4, k % 4), 8: (k // 4 % 2 * 2 + k // 8, k % 4),
                4: (k // 8 % 2 * 2 + k // 16, k % 8)}[bits]

    def _gfx12_sparse(self, is_a: bool, bits: int, k: int) -> tuple[int, int]:
        k, second = (k // 2 * 4, k % 2) if is_a else (k, 0)
        if bits == 16:
            group, item = (k // 8 % 2, k // 16 * 8 + k % 8) if self.lanes == 32 else (k // 8, k % 8)
        elif self.depth == 64:
            group, item = (k // 32, k % 32) if self.lanes == 32 else (k // 16 % 2 * 2 + k // 32, k % 16)
        elif self.lanes == 32 or (is_a and bits == 4):
            group, item = k // 16, k % 16
        else:
            group, item = k // 8 % 2 * 2 + k // 16, k % 8
        return group, item // 2 + second if is_a else item

    def output(self, bits: int, block: int, i: int, j: int, upper_half: bool = False) -> Place:
        """C[i][j] and D[i][j]."""
        if self.generation == 11:
            register, group = divmod(i, self.lanes // 16)
            return 16 * group + j, 2 * register + upper_half if bits == 16 else register
        if self.generation == 12:
            if self.lanes == 32:
                return i // 8 * 16 + j, i % 8
            return i // 4 % 2 * 32 + i // 8 * 16 + j, i % 4
        if bits == 64:
            return (16 * (i % 4) + j, i // 4) if self.size == 16 else (16 * i + 4 * block + j, 0)
        if self.size == 32:
            return j + 32 * (i // 4 % 2), 16 * block + 4 * (i // 8) + i % 4
        if self.size == 16:
            return j + 16 * (i // 4), 4 * block + i % 4
        return j + 4 * block, i


def lane_for_b(lane: int, blgp: int) -> int:
    return [lane, lane % 32, lane % 32 + 32, (lane + 16) % 64,
            lane % 16, lane % 16 + 16, lane % 16 + 32, lane % 16 + 48][blgp]
