"""The GPUs that the tests run on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    lanes: int = 64

    def __str__(self) -> str:
        return f"{self.name}-wave{self.lanes}"

    @property
    def generation(self) -> int:
        return int(self.name[3:-2])

    @property
    def version(self) -> int:
        """As KFD's gfx_target_version."""
        return self.generation * 10000 + int(self.name[-2], 16) * 100 + int(self.name[-1], 16)

    @property
    def is_cdna2(self) -> bool:
        """Or later."""
        return self.name == "gfx90a" or self.is_cdna3

    @property
    def is_cdna3(self) -> bool:
        """Or later."""
        return self.name in ("gfx942", "gfx950")

    @property
    def has_sram_ecc(self) -> bool:
        """Then, as LLVM has it, a load to half a register clears the other half."""
        return self.name in ("gfx908", "gfx90a") or self.is_cdna3

    @property
    def has_architected_scratch(self) -> bool:
        return self.is_cdna3 or self.generation >= 11


def in_each_wave_size(*names: str) -> list[Target]:
    return [Target(name, lanes) for name in names for lanes in (32, 64)
            if lanes == 64 or Target(name).generation >= 10]


# One of each instruction set.
NAMES = ("gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950",
         "gfx1010", "gfx1012", "gfx1030", "gfx1100", "gfx1151", "gfx1201")
TARGETS = in_each_wave_size(*NAMES)
