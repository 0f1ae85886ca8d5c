# shellcheck shell=bash disable=SC2154
# Building, running the suites and counting their results.

# count PASSED FAILED SKIPPED: adds a line to the file that $LULL_TALLY names, if it names one.
count() {
    echo "$1 $2 $3" >>"${LULL_TALLY:-/dev/null}"
}

# total FILE...: the sum of such lines.
total() {
    awk '{ p += $1; f += $2; s += $3 } END { printf "%d passed, %d failed, %d skipped\n", p, f, s }' "$@"
}

# check NAME COMMAND...: runs a command and counts it as one result.
check() {
    local name=$1
    shift
    if "$@"; then
        count 1 0 0
    else
        say "FAILED: $name"
        count 0 1 0
        return 1
    fi
}

# build FOLDER CMAKE_ARGUMENT...: everything, or else the CMake targets that $programs lists.
build() {
    local folder=$1 generator=()
    shift
    if have ninja && [ "${OS:-}" != Windows_NT ] && [ ! -e "$folder/CMakeCache.txt" ]; then
        generator=(-G Ninja)
    fi
    # shellcheck disable=SC2086
    cmake -B "$folder" ${generator[@]+"${generator[@]}"} --log-level=WARNING "$@" &&
        cmake --build "$folder" --config Release --parallel "$jobs" ${programs:+--target $programs}
}

# count_report FILE: counts CTest's JUnit report, by case where a program printed a sum of them.
# The report also calls a test skipped when its program is missing, which is a failure.
count_report() {
    awk '/<testcase / { cases = 1; bad = skips = 0; ok = / status="run"/; skip = / status="disabled"/ }
        /<skipped message="SKIP_/ { skip = 1 }
        /^[0-9]+ cases: [0-9]+ failed, [0-9]+ skipped/ { cases = $1; bad = $3; skips = $5 }
        /<\/testcase>/ {
            if (skip) skips = cases; else if (!ok && !bad) bad = 1
            passed += cases - bad - skips; failed += bad; skipped += skips
        }
        END { print passed + 0, failed + 0, skipped + 0 }' "$1" >>"${LULL_TALLY:-/dev/null}"
}

# run_tests FOLDER CTEST_ARGUMENT...
run_tests() {
    local folder=$1 report=$root/$1/results.xml status=0
    shift
    : >"$report"
    ctest --test-dir "$folder" -C Release --parallel "$jobs" --timeout 300 --no-tests=error \
        --output-on-failure --test-output-size-passed 300000 --output-junit "$report" "$@" || status=$?
    count_report "$report"
    return $status
}

generate_scenarios_here() {
    "$(command -v python3 || command -v python)" "$root/tests/conformance/generate.py" "$PWD" "$@"
}

# run_scenarios CLOCK RUNNER...: every target gets the same scenarios, with asyncio's traces.
run_scenarios() {
    local clock=$1 seed=1 amount=1000 version folder
    shift
    [ "$clock" = virtual ] || seed=1001 amount=50
    version=$(cat tests/conformance/*.py | cksum | cut -d ' ' -f 1)
    folder=$cache/scenarios/$clock-$version
    cached "$folder" generate_scenarios_here $seed $amount >/dev/null
    # Short names keep a thousand of them within the limit of a Windows command line.
    (cd "$folder" && "$@" check --clock "$clock" ./*.scenario) | awk -v amount=$amount '
        { print }
        $0 ~ "^" amount " passed, 0 failed" { complete = 1 }
        END { exit !complete }'
}

# program FOLDER PATH: the absolute path of a program built there, wherever the generator put it.
program() {
    local file
    for file in "$1/$2.exe" "$1/${2%/*}/Release/${2##*/}.exe" "$1/$2"; do
        [ ! -e "$file" ] || break
    done
    echo "$root/$file"
}

# check_scenarios FOLDER RUNNER...
check_scenarios() {
    local conformance clock
    conformance=$(program "$1" tests/conformance/lull-conformance)
    shift
    for clock in virtual real; do
        check "scenarios on the $clock clock" run_scenarios $clock "$@" "$conformance" || return
    done
}
