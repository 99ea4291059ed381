# shellcheck shell=bash
# Shared by the scripts in this folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
readonly root

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

wrong_usage() {
    say "$*; see ${0##*/} --help"
    exit 2
}

# Prints the comment at the top of the calling script.
show_help() {
    sed -n '/^# shellcheck /d; 2,/^[^#]/s/^# \{0,1\}//p' "$0"
    exit 0
}

# build FOLDER [CMAKE_OPTION...]: shows the output only if the build fails.
build() {
    local folder=$root/$1 output
    shift
    if ! output=$({ cmake -S "$root" -B "$folder" -DCMAKE_RULE_MESSAGES=OFF "$@" &&
        cmake --build "$folder" --parallel "$(nproc)"; } 2>&1); then
        printf '%s\n' "$output" >&2
        die "the build in $folder failed"
    fi
}

# The release of clang and its tools that the code is checked with, where it is packaged.
readonly llvm=14

# Prints that release's command for a tool if it is installed, and else the default one.
llvm_tool() {
    command -v "$1-$llvm" || echo "$1"
}
