"""The rows of the benchmark and their goals. README.md defines the workloads."""
from dataclasses import dataclass
from typing import Iterator, Optional, Union

MILLION = 1_000_000
FLOOR = "bare"


@dataclass(frozen=True)
class Faster:
    """lull is to be `ratio` times as good as the best of `peers`; by default, of all libraries."""

    ratio: float
    peers: tuple[str, ...] = ()


@dataclass(frozen=True)
class AtMost:
    value: float


@dataclass(frozen=True)
class AtLeast:
    value: float


Goal = Union[Faster, AtMost, AtLeast]
TWICE_THE_BEST = Faster(2)
NEAR_THE_FLOOR = Faster(0.97, (FLOOR,))


@dataclass(frozen=True)
class Trial:
    """One way to run the drivers. Rows that share a trial share its runs."""

    workload: str
    size: int
    cpus: int = 1
    backend: Optional[str] = None  # else the one asked for


@dataclass(frozen=True)
class Row:
    title: str
    trial: Trial
    metric: str
    goal: Optional[Goal]

    @property
    def name(self) -> str:
        trial = self.trial
        words = [trial.workload, str(trial.size), self.metric]
        words += ["two-cpus"] if trial.cpus == 2 else []
        words += [f"on-{trial.backend}"] if trial.backend else []
        return " ".join(words)


def rows(workload: str, title: str, *sizes: int, goal: Optional[Goal] = TWICE_THE_BEST,
         metric: str = "cpu", cpus: int = 1, backend: Optional[str] = None) -> Iterator[Row]:
    """One row for each size, which replaces {} in the title."""
    for size in sizes or (1,):
        yield Row(title.format(f"{size:,}"), Trial(workload, size, cpus, backend), metric, goal)


def beat(peer: str, ratio: float) -> Faster:
    return Faster(ratio, (peer,))


def task_rows() -> Iterator[Row]:
    yield from rows("yield", "yield, {} tasks", 2, goal=beat("boost", 6))
    yield from rows("yield", "yield, {} tasks", 7, 100, 3000, 10_000, goal=beat("boost", 3))
    yield from rows("yield", "yield, {} tasks", 130_000)
    yield from rows("yield", "yield, one task alone")
    yield from rows("yield", "yield, {} tasks, libevent backend", 100, goal=beat("boost", 3),
                    backend="libevent")
    yield from rows("yield_timer", "yield beside a timer, {} tasks", 2, 100, 10_000,
                    goal=beat("boost", 2))
    yield from rows("yield_deep", "yield 32 calls deep, {} tasks", 10, 5000)
    yield from rows("yield_seeded", "yield on a seeded schedule, {} tasks", 100, goal=None)
    yield from rows("yield_timeline", "yield with a timeline, {} tasks", 100, goal=None)
    yield from rows("spawn", "spawn and join, {} at a time", 1, 100, 3000, goal=beat("tokio", 2.7))
    yield from rows("spawn", "spawn and join, {} at a time", 130_000)
    yield from rows("group", "group of {}, per task", 3, 300, 130_000)
    yield from rows("race", "race of {}", 2, 50)
    yield from rows("cancel", "spawn, sleep, cancel and join, {} at a time", 1, 50, 7000)
    yield from rows("cancel_sleepers", "cancel and join {} sleepers", 100_000, MILLION)
    yield from rows("shield", "shield", goal=None)
    yield from rows("local", "read a task-local value")
    yield from rows("run", "start and end a run", goal=NEAR_THE_FLOOR)
    yield from rows("step", "step from a host loop, {} ready", 1, 100)
    yield from rows("step_idle", "step from a host loop, none ready")


def sleep_rows() -> Iterator[Row]:
    yield from rows("sleepers", "{} sleeping tasks", 100_000, goal=beat("st", 1.7))
    yield from rows("sleepers", "{} sleeping tasks, against the floor", 100_000, MILLION,
                    goal=NEAR_THE_FLOOR)
    yield from rows("sleepers", "memory of {} sleeping tasks", MILLION, metric="memory",
                    goal=AtMost(5 * 1024))
    delays = (100, 330, 1000)
    yield from rows("lateness", "median lateness, {} µs sleep", *delays, metric="median",
                    goal=beat("libevent", 5))
    yield from rows("lateness", "CPU of a {} µs sleep", *delays, goal=beat("libevent", 1 / 1.3))
    for workload, state in ("lateness", "idle"), ("lateness_loaded", "beside 100 yielders"):
        yield from rows(workload, "99th percentile lateness, {} µs sleep, " + state, 100, 1000,
                        metric="p99", goal=None)
        yield from rows(workload, "early wake-ups, {} µs sleep, " + state, 1000, metric="early",
                        goal=AtMost(0))
    yield from rows("lateness_pacing", "99th percentile lateness, {} µs sleep, frame pacing", 1000,
                    metric="p99", goal=None)
    yield from rows("virtual_sleep", "sleep on the virtual clock, {} tasks", 1000, goal=None)
    yield from rows("deadline_ready", "deadline around a receive that need not wait")
    yield from rows("deadline_unused", "round trip under a deadline, {} at a time", 1, 3000)
    yield from rows("deadline_passes", "deadline that passes, {} tasks", 3000)
    yield from rows("interval", "tick of a 1 ms interval, {} tasks", 30, 3000)


def timer_rows() -> Iterator[Row]:
    libev = beat("libev", 2)
    yield from rows("timer_rearm", "re-arm a timer among {}", 1)
    yield from rows("timer_rearm", "re-arm a timer among {}", 1000, 37_000, MILLION, goal=libev)
    yield from rows("timer_rearm", "re-arm a timer among {}, libevent backend", 1000, MILLION,
                    goal=beat("libevent", 4), backend="libevent")
    yield from rows("timer_years", "re-arm among {} timers years apart", 1000, 130_000)
    yield from rows("timer_unused", "stop and start the oldest of {} timeouts", 10, 130_000)
    yield from rows("timer_fire", "fire {} timers in a second", 100_000)
    yield from rows("timer_fire", "fire {} timers in a second", MILLION, goal=libev)
    yield from rows("timer_fire", "memory of {} timers", MILLION, metric="memory",
                    goal=AtMost(66))
    yield from rows("timer_equal", "fire {} timers with one deadline", 30_000, MILLION)
    for workload, span in ("timer_pause", "second"), ("timer_pause_minute", "minute"):
        yield from rows(workload, "longest pause with {} timers due in a " + span, MILLION,
                        metric="pause", goal=None)


def coordination_rows() -> Iterator[Row]:
    yield from rows("channel", "channel round trip", goal=beat("tokio", 3))
    yield from rows("channel_buffered", "item through a buffer of {}", 1, 63, 4095)
    yield from rows("select", "select among {} channels", 2, 100, 1000)
    yield from rows("future", "request answered through a future")
    yield from rows("event", "spawn, wake by an event and join, {} at a time", 1, 100, 7000)
    yield from rows("mutex_free", "mutex, uncontended")
    yield from rows("mutex", "mutex held across a yield, {} tasks", 2, 100, 7000)
    yield from rows("semaphore", "3 permits held across a yield, {} tasks", 100)
    yield from rows("condition", "turn through a condition variable")


def thread_rows() -> Iterator[Row]:
    runtimes = Faster(2, ("go", "tokio"))
    for cpus, workers in (1, ", one worker"), (2, ", two workers"):
        for workload, title, sizes in (
            ("parallel_spawn", "parallel spawn and join, {} at a time", (100, 7000)),
            ("parallel_channel", "item through a buffer of {}", (1023,)),
            ("parallel_round_trip", "channel round trip", (1,)),
            ("parallel_mutex", "mutex and a yield, {} tasks", (8,)),
        ):
            yield from rows(workload, title + workers, *sizes, metric="wall", cpus=cpus,
                            goal=runtimes)
    for workload, title, sizes, goal in (
        ("parallel_spawn_main", "parallel spawn from main, {} at a time", (100,), runtimes),
        ("post", "post from another thread", (MILLION,), runtimes),
        ("thread_round_trip", "round trip between two threads", (1,), beat("libevent", 2)),
        ("remote_call", "call from another thread", (1,), TWICE_THE_BEST),
        ("offload", "offload, {} at a time", (1, 100), TWICE_THE_BEST),
    ):
        yield from rows(workload, title, *sizes, metric="wall", cpus=2, goal=goal)
    yield from rows("compute", "speed-up of {} CPU-bound tasks on two cores", 200,
                    metric="speedup", cpus=2, goal=AtLeast(1.8))


def socket_rows() -> Iterator[Row]:
    echo = "echo, {} connections"
    yield from rows("echo", "echo, one connection", metric="wall", goal=NEAR_THE_FLOOR)
    yield from rows("echo", echo, 100, 3000, metric="wall", goal=NEAR_THE_FLOOR)
    yield from rows("echo", echo + ", against Go", 100, metric="wall", goal=beat("go", 1.25))
    yield from rows("echo", "server's CPU for " + echo, 100, goal=NEAR_THE_FLOOR)
    yield from rows("echo_traced", "system calls for " + echo, 100, metric="calls",
                    goal=NEAR_THE_FLOOR)
    yield from rows("echo_mixed", echo + ", beside yielders and sleepers", 100, metric="wall",
                    goal=None)
    yield from rows("connect", "connect, accept and close", goal=NEAR_THE_FLOOR)
    yield from rows("udp", "UDP datagram", goal=NEAR_THE_FLOOR)
    yield from rows("bulk", "writes of {} bytes, per KiB", 65_536, 8 * 2**20, goal=NEAR_THE_FLOOR)
    yield from rows("readiness", "wait on a borrowed descriptor", goal=NEAR_THE_FLOOR)
    yield from rows("http_sleep", "HTTP requests that sleep 100 ms, {} connections", 1000,
                    metric="rate", backend="libevent", goal=AtLeast(9000))


ROWS = [
    *task_rows(), *sleep_rows(), *timer_rows(), *coordination_rows(), *thread_rows(), *socket_rows()
]
