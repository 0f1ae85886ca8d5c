"""Runs one driver once, and reads its metrics."""
import os
import re
import select
import signal
import subprocess
from contextlib import contextmanager
from typing import Iterator, Sequence

from drivers import Drivers
from rows import Trial

Metrics = dict[str, float]
LONGEST_RUN = 120
LONGEST_START = 20
TRACED = "_traced"


class Failure(Exception):
    """A driver gave no result."""


def on_cpus(cpus: str, *command: object) -> list[str]:
    return ["taskset", "--cpu-list", cpus, *map(str, command)]


def output_of_run(command: Sequence[str]) -> str:
    try:
        done = subprocess.run(command, text=True, capture_output=True, timeout=LONGEST_RUN)
    except subprocess.TimeoutExpired as error:
        raise Failure(f"no result in {LONGEST_RUN} s") from error
    if done.returncode:
        raise Failure(f"exit status {done.returncode}: {done.stderr.strip()[-300:]}")
    return done.stdout


def metrics_of(command: Sequence[str]) -> Metrics:
    lines = re.findall(r"^(\w+) (-?[\d.]+)$", output_of_run(command), re.MULTILINE)
    if not lines:
        raise Failure("printed no result")
    return {metric: float(value) for metric, value in lines}


@contextmanager
def serving(*command: object) -> Iterator[tuple["subprocess.Popen[str]", int]]:
    """Starts a server on CPU 0, gives it and its loopback port, and ends it."""
    with subprocess.Popen(on_cpus("0", *command), text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as server:
        try:
            assert server.stdout
            printed = select.select([server.stdout], [], [], LONGEST_START)[0]
            port = re.match(r"port (\d+)", server.stdout.readline() if printed else "")
            if not port:
                raise Failure("the server printed no port")
            yield server, int(port[1])
        finally:
            server.kill()


def load_echo_server(drivers: Drivers, trial: Trial, driver: Sequence[object]) -> Metrics:
    """Under strace -D the server stays our child, and the totals come on stderr when it ends."""
    client = drivers.program("echo_client")
    traced = trial.workload.endswith(TRACED)
    tracer = ["strace", "-D", "-f", "-qq", "-c", "-U", "calls"] if traced else []
    with serving(*tracer, *driver) as (server, port):
        metrics = metrics_of(on_cpus("1", client, port, server.pid, trial.size))
        if traced:
            server.send_signal(signal.SIGTERM)
            calls = re.search(r"(\d+) total", server.communicate()[1])
            if not calls:
                raise Failure("strace printed no total")
            metrics["calls"] = int(calls[1]) / metrics["requests"]
    return metrics


def load_http_server(drivers: Drivers, trial: Trial) -> Metrics:
    with serving(drivers.cmake_program("examples", "http_sleep", trial.backend), 0) as (_, port):
        text = output_of_run(on_cpus("1", "wrk", "-t1", f"-c{trial.size}", "-d5s",
                                     f"http://127.0.0.1:{port}/sleep/100"))
    errors = re.search(r"Socket errors.*|Non-2xx.*", text)
    rate = re.search(r"Requests/sec:\s*([\d.]+)", text)
    if errors or not rate:
        raise Failure(f"wrk: {errors[0] if errors else 'no rate'}")
    return {"rate": float(rate[1])}


def driver_workload(trial: Trial) -> str:
    return trial.workload.removesuffix(TRACED)


def measure(drivers: Drivers, name: str, trial: Trial, workers: int) -> Metrics:
    """With `workers`, lull runs a trial of one thread in a parallel task."""
    if trial.workload == "http_sleep":
        return load_http_server(drivers, trial)
    driver = [drivers.program(name, trial.backend), driver_workload(trial), trial.size]
    cpus = trial.cpus
    if name == "lull" and workers and cpus == 1 and not trial.workload.startswith("parallel"):
        driver = ["env", f"BENCH_WORKERS={workers}", *driver]
        cpus = workers
    if trial.workload.startswith("echo"):
        return load_echo_server(drivers, trial, driver)
    return metrics_of(on_cpus("0" if cpus == 1 else "0,1", *driver))


def check_cpus() -> None:
    if not {0, 1} <= os.sched_getaffinity(0):
        raise SystemExit("the benchmark needs CPUs 0 and 1")
