"""Writes a random C program that has one defined result, on the host as on a GPU."""

import random
from typing import Callable

GROUPS = 3
GROUP_SIZE = 104  # the last wave is partial in both sizes
PHASES = 4
INPUTS = 512

INTEGERS = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"]
FLOATS = ["f16", "f32", "f64"]
SCALARS = INTEGERS + FLOATS
VECTORS = ["u8x4", "u16x2", "i16x2", "u32x4", "f16x2", "f32x2"]
TYPES = SCALARS + FLOATS + ["u32", "i32"] + VECTORS  # weighted
SHARED = ["u8", "i16", "u32", "u64", "u32x4"]
ATOMICS = ["add", "sub", "or", "and", "xor", "min", "max"]
VARIABLES = [(kind, f"{kind}_{n}") for kind in SCALARS + VECTORS for n in range(2)]

# A, B and C are operands, T is their type, W its width, and S the suffix of its built-in functions.
INTEGER_FORMS = [
    "A + B", "A - B", "A * B", "A & B", "A | B", "A ^ B", "~A", "-A", "A & ~B", "~(A ^ B)",
    "A * B + C", "A + B + C", "(A & B) | C", "A / divisor_T(B)", "A % divisor_T(B)", "A / 7",
    "A % 10", "(u64)A << (B & (W - 1))", "A >> (B & (W - 1))", "((u64)A << 3) + B",
    "(A >> 3) & 31", "(__int128)A * (u32)B >> W",
    # If the product feeds a 64-bit sum, clang may lose the masks.
    "(u32)(A & 0xffffff) * (u32)(B & 0xffffff) ^ 1",
    "__builtin_elementwise_min(A, B)", "__builtin_elementwise_max(A, B)",
    "__builtin_elementwise_add_sat(A, B)", "__builtin_elementwise_sub_sat(A, B)",
    "__builtin_elementwise_max(__builtin_elementwise_min(A, (T)100), (T)5)",
    "__builtin_rotateleftW(A, B)", "__builtin_bitreverseW(A)", "__builtin_popcountg((uW)A)",
    "__builtin_clzg((uW)A, W)", "__builtin_ctzg((uW)A, W)", "__builtin_bswap64(A) >> (64 - W)",
    "__builtin_add_overflow(A, B, &(T){0})", "__builtin_mul_overflow(A, B, &(T){0})",
]
FLOAT_FORMS = [
    "A + B", "A - B", "A * B", "-A * B", "(T)(A * B) + C", "fma_T(A, B, C)", "fma_T(A, -B, C)",
    "__builtin_fabsS(A) - B", "__builtin_copysignS(A, number_T(B))", "__builtin_floorS(A)",
    "__builtin_ceilS(A)", "__builtin_truncS(A)", "__builtin_rintS(A)", "__builtin_roundS(A)",
    # Which zero is the lesser is open, as is what a signaling NaN gives. Adding 0 drops the sign.
    "__builtin_fminS(number_T(A), number_T(B)) + (T)0",
    "__builtin_fmaxS(number_T(A), number_T(B)) + (T)0",
    "__builtin_fminS(__builtin_fmaxS(number_T(A), 0), 1) + (T)0",
]
# The compiler does not round these correctly in f16.
WIDE_FLOAT_FORMS = ["A / B", "A / B", "1 / A", "__builtin_sqrtS(__builtin_fabsS(A))",
                    "__builtin_ldexpS(A, (i32)(bits_T(B) % 301) - 150)"]
VECTOR_FORMS = ["A + B", "A - B", "A * B", "-A", "A.yx_ + B"]
INTEGER_VECTOR_FORMS = ["A ^ B", "A >> (B & (T)7)", "A << (B & (T)7)",
                        "__builtin_elementwise_min(A, B)", "__builtin_elementwise_max(A, B)",
                        "__builtin_elementwise_add_sat(A, B)"]


def parts(vector: str) -> tuple[str, str]:
    """The type of a vector's elements, and their names."""
    element, count = vector.split("x")
    return element, "xyzw"[:int(count)]


def bits_of(kind: str, value: str) -> str:
    if kind in SCALARS:
        return f"bits_{kind}({value})"
    element, names = parts(kind)
    return " + ".join(f"bits_{element}({value}.{name}) * {1 << 16 * n | 1}UL"
                      for n, name in enumerate(names))


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.slot_lines: list[int] = []  # where each slot of the log is written
        self.functions: list[tuple[str, str]] = []  # of (type, name)
        self.phase = 0
        self.loops = 0

    def leaf(self, kind: str, uniform: bool) -> str:
        choice = self.random.random()
        if choice < 0.15:
            if kind in FLOATS:
                return self.random.choice(["0.5", "1", "-2", "4", "0.15915494", "3.25", "-1e3"])
            return f"{self.random.getrandbits(self.random.choice([2, 6, 16, 32, 64]))}UL"
        if uniform or choice < 0.55:
            table = FLOATS.index(kind) + 1 if kind in FLOATS else 0
            index = "it->group" if uniform else "it->id"
            value = f"INPUT({kind}, {table}, {index} + {self.random.randrange(INPUTS)})"
            return f"UNIFORM16({kind}, {value})" if uniform and kind.endswith("16") else value
        return f"v->{kind}_{self.random.randrange(2)}"

    def fill(self, form: str, kind: str, depth: int, uniform: bool) -> str:
        words = {"T": kind, "W": kind[1:], "S": {"f16": "f16", "f32": "f"}.get(kind, "")}
        return "".join(self.expression(kind, depth - 1, uniform) if letter in "ABC"
                       else words.get(letter, letter) for letter in form)

    def conversion(self, kind: str, depth: int, uniform: bool) -> str:
        source = self.random.choice(SCALARS + VECTORS)
        value = self.expression(source, depth - 1, uniform)
        if source in VECTORS:
            source, names = parts(source)
            value += "." + self.random.choice(names)
        if source in FLOATS and kind in INTEGERS:
            limit = min(2.0 ** (int(kind[1:]) - (kind[0] == "i")), 6e4 if source == "f16" else 1e30)
            return f"within_{source}({value}, {-limit if kind[0] == 'i' else 0}, {limit})"
        return value

    def condition(self, depth: int, uniform: bool) -> str:
        if depth > 1 and self.random.random() < 0.25:
            return (
                f"({self.condition(depth - 1, uniform)} {self.random.choice(['&&', '||', '^'])} "
                f"{self.condition(depth - 1, uniform)})")
        kind = self.random.choice(SCALARS)
        forms = ["A < B", "A <= B", "A > B", "!(A >= B)", "A != B", "(bits_T(A) & 3) == 1"]
        if kind in FLOATS:
            forms += ["__builtin_isnormal(A)", "__builtin_isunordered(A, B)"]
        return f"({self.fill(self.random.choice(forms), kind, depth, uniform)})"

    def scalar(self, kind: str, depth: int, uniform: bool) -> str:
        choice = self.random.random()
        if depth <= 0 or choice < 0.1:
            return self.leaf(kind, uniform)
        if choice < 0.25:
            return self.conversion(kind, depth, uniform)
        if choice < 0.33:
            return self.condition(depth - 1, uniform) + self.fill(" ? A : B", kind, depth, uniform)
        callable_here = [name for result, name in self.functions if result == kind]
        if choice < 0.45 and callable_here and not uniform:
            first, second = self.random.choices(callable_here, k=2)
            callee = self.random.choice([first, f"(it->id & 4 ? {first} : {second})"])
            return callee + self.fill("(*it, A, B)", kind, depth, uniform)
        forms = (INTEGER_FORMS if kind in INTEGERS
                 else FLOAT_FORMS + (WIDE_FLOAT_FORMS if kind != "f16" else []))
        return self.fill(self.random.choice(forms), kind, depth, uniform)

    def vector(self, kind: str, depth: int, uniform: bool) -> str:
        element, names = parts(kind)
        if depth <= 0 and not uniform:
            return f"v->{kind}_{self.random.randrange(2)}"
        if depth <= 0 or self.random.random() < 0.3:
            return "{" + ", ".join(self.expression(element, depth - 1, uniform)
                                   for _ in names) + "}"
        form = self.random.choice(VECTOR_FORMS
                                  + (INTEGER_VECTOR_FORMS if element in INTEGERS else []))
        return self.fill(form.replace("yx_", names[::-1]), kind, depth, uniform)

    def expression(self, kind: str, depth: int = 2, uniform: bool = False) -> str:
        """A uniform one is the same in a whole workgroup, and so goes to the scalar unit."""
        uniform = uniform or self.random.random() < 0.12
        text = (self.scalar if kind in SCALARS else self.vector)(kind, depth, uniform)
        return f"(({kind}){text})" if text.startswith("{") else f"(({kind})({text}))"

    def log(self, bits: str) -> None:
        self.lines.append(f"LOG({len(self.slot_lines)}, {bits});")
        self.slot_lines.append(len(self.lines))

    def assign(self, kind: str, value: str) -> None:
        variable = f"v->{kind}_{self.random.randrange(2)}"
        self.lines.append(f"{variable} = {value};")
        # A store keeps a branch from becoming a select, so only some assignments have one.
        if self.random.random() < 0.6:
            self.log(bits_of(kind, variable))
        self.lines.append(f"HASH({bits_of(kind, variable)});")

    def block(self, opening: str, depth: int, closing: str = "}") -> None:
        self.lines.append(opening)
        for _ in range(self.random.randint(1, 2)):
            self.statement(depth - 1)
        self.lines.append(closing)

    def branch(self, depth: int) -> None:
        self.block(f"if {self.condition(2, self.random.random() < 0.25)} {{", depth)
        if self.random.random() < 0.5:
            self.block("else {", depth)

    def loop(self, depth: int) -> None:
        self.loops += 1
        i = f"i{self.loops}"
        self.block(f"for (u32 {i} = {self.expression('u32', 1)} % 6; {i}--;) {{", depth, "")
        leave = self.random.choice(["break", "continue"])
        self.block(f"if {self.condition(1, False)} {leave};", depth)

    def switch(self, depth: int) -> None:
        self.lines.append(f"switch ({self.expression('u32', 1)} % 7) {{")
        for case in self.random.sample(range(7), 3):
            self.block(f"case {case}:;", min(depth, 1), self.random.choice(["break;"] * 2 + [""]))
        self.lines.append("}")

    def private_array(self, _depth: int) -> None:
        kind, size = self.random.choice(SCALARS + ["u32x4"]), self.random.choice([4, 7, 16, 40])
        self.lines += [f"{{ {kind} array[{size}];",
                       f"for (u32 i = 0; i < {size}; i++)",
                       f"array[i] = {self.expression(kind, 0)} + ({kind})i;",
                       f"array[{self.expression('u32', 1)} % {size}] = {self.expression(kind)};"]
        self.assign(kind, f"array[{self.expression('u32', 1)} % {size}]")
        self.lines.append("}")

    def read_shared(self, _depth: int) -> None:
        kind, index = self.random.choice(SHARED), f"{self.expression('u32', 1)} % GROUP_SIZE"
        self.assign(kind, f"it->shared->of_{kind}[{(self.phase - 1) % 2}][{index}]")

    def flat_pointer(self, _depth: int) -> None:
        """Each lane reads private, shared or global memory through one pointer."""
        self.lines.append(
            f"{{ u32 own = {self.expression('u32')}, which = {self.expression('u32', 1)};")
        self.assign("u32", "load(which % 3 == 0 ? &own : which % 3 == 1 ? "
                    f"(u32 *)&it->shared->of_u32[{(self.phase - 1) % 2}][which % GROUP_SIZE] : "
                    "(u32 *)&it->inputs[which % INPUTS])")
        self.lines.append("}")

    def statement(self, depth: int) -> None:
        compound: list[Callable[[int], None]] = [
            self.branch, self.branch, self.loop, self.switch, self.private_array]
        if self.phase:
            compound += [self.read_shared, self.flat_pointer]
        if depth > 0 and self.random.random() < 0.4:
            self.random.choice(compound)(depth)
        else:
            kind = self.random.choice(TYPES)
            self.assign(kind, self.expression(kind, self.random.randint(1, 3)))

    def function(self, kind: str) -> None:
        name = f"function{len(self.functions)}"
        self.lines += [f"CALLED {kind} {name}(struct item item, {kind} a, {kind} b) {{",
                       "struct item *it = &item; struct variables own, *v = &own; fill(it, v);",
                       f"v->{kind}_0 = a; v->{kind}_1 = b;"]
        self.statement(1)
        self.lines.append(f"return ({kind})(a + b) - {self.expression(kind)}; }}")
        self.functions.append((kind, name))

    def phase_body(self) -> None:
        for _ in range(6):
            self.statement(2)
        for kind in SHARED:
            self.lines.append(f"it->shared->of_{kind}[{self.phase % 2}][it->local] = "
                              f"{self.expression(kind, 1)};")
        self.lines.append(
            f"it->shared->counters[{self.phase}][it->local] = {self.expression('u32', 0)};")
        if self.phase:
            self.lines.append(
                f"__atomic_fetch_{self.random.choice(ATOMICS)}("
                f"&it->shared->counters[{self.phase - 1}]"
                f"[{self.expression('u32', 1)} % GROUP_SIZE], {self.expression('u32', 1)}, 0);")

    def program(self) -> str:
        self.lines += [f"enum {{ {GROUPS=}, {GROUP_SIZE=}, {PHASES=}, {INPUTS=} }};",
                       '#include "program.h"', "struct variables {",
                       *(f"{kind} {name};" for kind, name in VARIABLES), "};",
                       "CALLED u32 load(const u32 *pointer) { return *pointer; }",
                       "INLINE void fill(struct item *it, struct variables *v) {"]
        for kind, name in VARIABLES:
            value = self.expression(kind, 0, True) if kind in VECTORS else self.leaf(kind, True)
            self.lines.append(f"v->{name} = {value.replace('it->group', 'it->id')};")
        self.lines.append("}")
        for kind in self.random.choices(SCALARS, k=2) * 2:
            self.function(kind)
        for self.phase in range(PHASES):
            self.lines.append(
                f"INLINE void phase{self.phase}(struct item *it, struct variables *v) {{"
                + ("" if self.phase else " fill(it, v);"))
            self.phase_body()
            self.lines.append("}")
        self.lines.append(f"INLINE void phase{PHASES}(struct item *it, struct variables *v) {{")
        for phase in range(PHASES):
            self.log(f"it->shared->counters[{phase}][it->local]")
        self.log("it->hash")
        self.lines += [
            "}", f"PROGRAM({' '.join(f'RUN_PHASE(phase{n})' for n in range(PHASES + 1))})"
        ]
        return "\n".join(self.lines) + "\n"
