# shellcheck shell=bash
# What the commands in ci/ share: getting tools, running the suites, and counting results.
# Sourcing it moves to the root of the checkout. It keeps to the bash 3.2 that macOS ships.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root" || exit
cache=${LULL_CACHE:-$root/build/cache}
jobs=${LULL_JOBS:-$(getconf _NPROCESSORS_ONLN 2>/dev/null || echo 2)}
programs=

say() {
    printf '== %s\n' "$*"
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# attempt COMMAND...: runs it in a subshell that ends at the first failing step, and sets $outcome.
# A condition would not do, because bash ignores `set -e` inside one.
attempt() {
    set +e
    (
        set -e
        "$@"
    )
    outcome=$?
    set -e
}

# shellcheck source=ci/lib/packages.sh
. ci/lib/packages.sh
# shellcheck source=ci/lib/suites.sh
. ci/lib/suites.sh
