"""Times lull and its peers turn about, and ranks the rows by lull's ratio to the best peer."""
import argparse
import os
import platform
import re
import resource
import sys
import time
from pathlib import Path

import output
from drivers import CXX_COMPILERS, HERE, Drivers, output_of
from measure import Failure, check_cpus, driver_workload, measure
from results import Runs, contenders, judge, ranked
from rows import MILLION, ROWS, Row, Trial

SLOW_SECONDS = 1
RUNS_WHEN_SLOW = 3
PACKAGES = {
    "libevent": "libevent-dev", "libev": "libev-dev", "libuv": "libuv1-dev",
    "State Threads": "libst-dev", "Boost.Fiber": "libboost-fiber-dev", "Tokio": "librust-tokio-dev",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="ROW-PATTERN",
        help="regular expressions for the start of a row's name; all rows by default")
    add("--list", action="store_true", help="name the rows and run nothing")
    add("--quick", action="store_true", help="one run of each, and no size of a million")
    add("--runs", type=int, default=5, help="runs to take the median of (5; 3 of slow ones)")
    add("--backend", choices=("epoll", "libevent"), default="epoll")
    add("--compiler", choices=CXX_COMPILERS, default="gcc")
    add("--workers", type=int, choices=(1, 2), default=0,
        help="run lull's one-thread workloads in a parallel task, with this many workers")
    add("--markdown", type=Path, metavar="FILE", help="write the table")
    add("--chart", type=Path, metavar="FILE", help="write the chart, as SVG")
    add("--build", type=Path, metavar="FOLDER", default=HERE.parents[1] / "build/bench")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    for file in arguments.markdown, arguments.chart:
        if file and not file.parent.is_dir():
            parser.error(f"there is no folder {file.parent}")
    if arguments.quick:
        arguments.runs = 1
    return arguments


def choose_rows(patterns: list[str], quick: bool) -> list[Row]:
    offered = [row for row in ROWS if not quick or row.trial.size != MILLION]
    chosen = set() if patterns else set(offered)
    for pattern in patterns:
        try:
            found = {row for row in offered if re.match(pattern, row.name)}
        except re.error as error:
            raise SystemExit(f"bad pattern {pattern!r}: {error}") from error
        if not found:
            raise SystemExit(f"no row matches {pattern!r}; --list names them")
        chosen |= found
    return [row for row in offered if row in chosen]


def run_trial(drivers: Drivers, trial: Trial, rows: list[Row],
              arguments: argparse.Namespace) -> tuple[Runs, list[str]]:
    """Every driver runs once, and those that matter to a row again in turn. Also gives failures."""
    runs: Runs = {name: [] for name in ("lull", *drivers.peers_with(driver_workload(trial)))}
    failures = []
    names, slowest = list(runs), 0.0
    for turn in range(arguments.runs):
        if turn >= RUNS_WHEN_SLOW and slowest > SLOW_SECONDS:
            break
        slowest = 0
        for name in names:
            began = time.monotonic()
            try:
                runs[name].append(measure(drivers, name, trial, arguments.workers))
            except Failure as failure:
                failures.append(f"{name} {trial.workload} {trial.size}: {failure}")
                del runs[name]
            slowest = max(slowest, time.monotonic() - began)
        wanted = set().union(*(contenders(judge(row, runs)) for row in rows))
        names = [name for name in runs if name in wanted]
    return runs, failures


def version_in(text: str) -> str:
    version = re.search(r"\d+\.\d+(\.\d+)?", text)
    return version[0] if version else "(unknown version)"


def describe_setting(arguments: argparse.Namespace) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    peers = [f"{name} {version_in(output_of('dpkg-query', '-W', '-f', '${Version}', package))}"
             for name, package in PACKAGES.items()]
    compiler = f"{arguments.compiler} {version_in(output_of(arguments.compiler, '--version'))}"
    workers = f", {arguments.workers} worker(s)" if arguments.workers else ""
    return (f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs, "
            f"Linux {version_in(platform.release())}, {compiler}, {arguments.backend} backend"
            f"{workers}.\nPeers: {', '.join(peers)}, Go {version_in(output_of('go', 'version'))}.")


def prepare(arguments: argparse.Namespace, trials: list[Trial]) -> Drivers:
    """Builds everything first, so that no compiler runs between two measurements."""
    check_cpus()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print("Building the drivers", file=sys.stderr)
    drivers = Drivers(arguments.build, arguments.backend, arguments.compiler)
    drivers.program("echo_client")
    for trial in trials:
        drivers.program("lull", trial.backend)
        drivers.peers_with(trial.workload)
        if trial.workload == "http_sleep":
            drivers.cmake_program("examples", trial.workload, trial.backend)
    return drivers


def main() -> int:
    arguments = parse_arguments()
    rows = choose_rows(arguments.patterns, arguments.quick)
    if arguments.list:
        print("\n".join(f"{row.name:42}{row.title}" for row in rows))
        return 0
    trials = list(dict.fromkeys(row.trial for row in rows))
    drivers = prepare(arguments, trials)
    setting = describe_setting(arguments)

    results, failures = [], []
    for number, trial in enumerate(trials, 1):
        print(f"[{number}/{len(trials)}] {trial.workload} {trial.size}", file=sys.stderr)
        its_rows = [row for row in rows if row.trial == trial]
        runs, its_failures = run_trial(drivers, trial, its_rows, arguments)
        results += [judge(row, runs) for row in its_rows]
        failures += its_failures

    results = ranked(results)
    print(setting, output.plain_table(results), output.summary(results), sep="\n\n")
    for failure in failures:
        print("FAILED:", failure)
    if arguments.markdown:
        arguments.markdown.write_text(output.markdown(results, setting), encoding="utf-8")
    if arguments.chart:
        arguments.chart.write_text(output.chart(results), encoding="utf-8")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
