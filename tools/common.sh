# shellcheck shell=bash disable=SC2034
# Sourced by the scripts beside it.

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$(realpath -m "${KMD_BUILD_DIR:-$checkout/build}")
stacks=${KMD_STACKS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/kmd-stacks}
# Where Python finds the modules that the tests share. tests/pytest.ini names the same two.
test_modules=$checkout/tests/harness:$checkout/tests
machine=$HOSTTYPE # x86_64 or aarch64

say() {
    printf '== %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 2
}

# build_in DIRECTORY [CMAKE OPTION...]
build_in() {
    cmake -S "$checkout" -B "$1" --log-level=WARNING "${@:2}"
    cmake --build "$1" --parallel "$(nproc)"
}
