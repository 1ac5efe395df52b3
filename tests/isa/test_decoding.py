"""The decoder agrees with llvm-objdump on real code, and the translator takes all of it."""

import collections
import functools
import itertools
import re

import code_objects
import harness
import pytest
from inspector import Collection
from llvm_tools import compile_for_gpu, disassemble
from random_program import Writer
from reference.operation import signed
from targets import TARGETS, Target

LIBRARY_TARGETS = [Target("gfx908"), Target("gfx90a"), Target("gfx942"), Target("gfx1030", 32),
                   Target("gfx1100", 32), Target("gfx1201", 32)]
BATCH = 500_000

VGPR, AGPR, LITERAL = 256, 512, 255
FILES = {"s": 0, "ttmp": 108, "v": VGPR, "a": AGPR}
CODES = {"flat_scratch": 102, "flat_scratch_lo": 102, "flat_scratch_hi": 103, "vcc": 106,
         "vcc_lo": 106, "vcc_hi": 107, "m0": 124, "null": 125, "exec": 126, "exec_lo": 126,
         "exec_hi": 127, "src_shared_base": 235, "src_private_base": 237, "src_scc": 253,
         "0.5": 240, "-0.5": 241, "1.0": 242, "-1.0": 243, "2.0": 244, "-2.0": 245, "4.0": 246,
         "-4.0": 247, "0.15915494": 248, "0.15915494309189532": 248}
SUFFIX = re.compile(r"(_e32|_e64|_dpp|_sdwa)+$")
# Their numbers are immediates, not operand codes.
HAS_IMMEDIATES = re.compile(
    r"s_(\w*k_\w+|(buffer_)?(load|store|atomic|prefetch)\w+|[gs]etreg\w+|call_b64"
    r"|wait\w*|c?branch\w*|nop|sleep|clause|setprio|trap|version|\w*_mode|\w*prefetch\w*"
    r"|delay_alu|sendmsg\w*|set_gpr_idx_on|barrier_wait)")


@functools.cache
def operand_code(text, is_short):
    """The code that the decoder must give an operand, or None if it has none."""
    text = re.sub(r"^(neg|sext)\(|^-(?=[a-z|])|[|)]", "", text)
    if register := re.match(r"(s|ttmp|v|a)\[?(\d+)", text):
        return FILES[register[1]] + int(register[2]) + 128 * (is_short and text.endswith(".h"))
    if re.fullmatch(r"-?\d+", text):
        return 128 + int(text) if int(text) >= 0 else 192 - int(text)
    return LITERAL if text.startswith("0x") else CODES.get(text)


def operand_codes(name, texts, is_short):
    """Those that must be among the decoder's fields, in order."""
    codes = [operand_code(text, is_short) for text in texts]
    if HAS_IMMEDIATES.fullmatch(name):
        return [code for code in codes if code is not None and code < 128]
    if re.search(r"(ak|mk)_f(16|32)$", name):
        codes = [code for n, code in enumerate(codes) if n != (3 if "ak_" in name else 2)]
    elif is_short and re.match(r"v_(cndmask|addc|subb|\w+_co_ci)", name):
        codes.pop()  # VCC is implied
    elif re.match(r"v_(read(first)?lane|s_)", name):
        codes[0] = VGPR + codes[0]  # an SGPR in the vector field
    elif re.match(r"v_(accvgpr|mfma|smfmac)", name):
        codes = [code - VGPR if code >= AGPR else code for code in codes]  # the opcode says AGPR
    return [code for code in codes if code is not None]


def disagreement(text, size, line):
    name, second_name, our_size, offset, literal, _, fields = line.split("\t")
    if size != int(our_size):
        return "size"
    codes, names = [], []
    for half in text.split(" :: "):
        mnemonic, _, rest = half.partition(" ")
        names.append(SUFFIX.sub("", mnemonic))
        operands = [operand.partition(" ")[0] for operand in rest.split(", ")] if rest else []
        is_short = names[-1] != mnemonic and "_e64" not in mnemonic or mnemonic.endswith("k_f16")
        codes += operand_codes(names[-1], operands, is_short)
    if names != [name, second_name][:len(names)]:
        return "mnemonic"
    ours = list(map(int, fields.split()))
    if LITERAL in ours and LITERAL not in codes:  # LLVM prints a small one as an inline constant
        ours[ours.index(LITERAL)] = operand_code(str(signed(int(literal), 32)), False)
    remaining = iter(ours)
    if name != ".long" and not all(code in remaining for code in codes):
        return "operands"
    if name[0] not in "sv" or name.startswith("scratch"):
        found = {key: int(value, 0) for key, value in re.findall(r" offset([01]?):(-?\d\w*)", text)}
        expected = found.get("", found.get("0", 0) | found.get("1", 0) << 8)
        if "swizzle" not in name and int(offset) != expected:
            return "offset"
    elif LITERAL in codes and not {int(literal), int(literal) & 0xFFFF, int(literal) << 32} & {
            int(number, 16) for number in re.findall(r"0x\w+", text)}:
        return "literal"
    return None


def check(target, texts, directory):
    collection = Collection(target)
    for text in texts:
        collection.add(text)
    assert collection.total > 1000
    faults = collections.defaultdict(list)
    code, fields = directory / "code.bin", directory / "fields.txt"
    for first in range(0, len(collection), BATCH):
        collection.write(range(first, min(first + BATCH, len(collection))), code, fields)
        for (text, size), line in zip(disassemble(target, code),
                                      fields.read_text().splitlines(), strict=True):
            name, problem = line.split("\t")[0:6:5]
            fault = disagreement(text, size, line)
            assert fault != "size", f"{text} has {size} bytes: {line}"
            if fault or problem and name not in ("s_code_end", "v_illegal"):  # these pad code
                faults[name, fault or problem].append(f"{text} / {line}")
    print(f"{target}: {collection.total} instructions, {len(collection)} distinct")
    if faults:
        pytest.fail("\n".join(f"{len(examples)} x {fault}: {examples[0]}"
                              for (_, fault), examples in faults.items()), pytrace=False)


def code_in(images, target):
    return (text for image in images for text in code_objects.code_in(image, target.name))


def library_code(target, rocrand, rocblas, tensile):
    """Takes a slice of each library's bundles or files, which are in order of size."""
    return code_in(itertools.chain(
        code_objects.library_bundles("librocrand")[rocrand],
        code_objects.library_bundles("librocblas")[rocblas],
        (file.read_bytes() for file in code_objects.tensile(target.name)[tensile])), target)


@pytest.mark.parametrize("target", LIBRARY_TARGETS, ids=str)
def test_a_part_of_the_libraries(target, tmp_path):
    check(target, library_code(target, slice(5), slice(0, 50, 12), slice(0, 60, 12)), tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("target", LIBRARY_TARGETS, ids=str)
def test_all_of_the_libraries(target, tmp_path):
    everything = slice(None)
    check(target, library_code(target, everything, everything, everything), tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("profile", ["mi300x", "rx7900xtx"])
def test_what_miopen_compiles(profile, tmp_path):
    target = next(target for target in TARGETS if target.name == harness.TARGETS[profile])
    check(target, code_objects.miopen(profile, tmp_path), tmp_path)


@pytest.mark.parametrize("target", [
    pytest.param(target, marks=[] if target.name in ("gfx942", "gfx950", "gfx1151", "gfx1201")
                 else pytest.mark.full) for target in TARGETS], ids=str)
def test_random_programs(target, tmp_path, pytestconfig):
    def texts():
        for seed in range(6 if pytestconfig.option.full else 1):
            (tmp_path / "program.c").write_text(Writer(seed).program())
            compiled = compile_for_gpu(tmp_path / "program.c", target, "O0" if seed % 2 else "O3")
            yield code_objects.text_of(compiled.read_bytes())
    check(target, texts(), tmp_path)
