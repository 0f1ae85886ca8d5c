#!/usr/bin/env python3
"""Check the output of an example.

Usage: test_examples.py CHECK COMMAND...
"""

from __future__ import annotations

import re
import subprocess
import sys
import time
import unittest

PULSES = [f"pulse {number}" for number in range(1, 7)]
SUM = "sum 50005000"


class Examples(unittest.TestCase):
    command: list[str] = []

    def lines(self, *words: str) -> list[str]:
        output = subprocess.check_output([*self.command, *words], text=True)
        print(output, end="")
        return output.splitlines()

    def fields(self, pattern: str, line: str) -> tuple[str, ...]:
        match = re.fullmatch(pattern, line)
        if not match:
            self.fail(f"{line!r} does not match {pattern!r}")
        return match.groups()

    def yield_to_start(self) -> None:
        expected = [
            "main: at once, the result is pending",
            "helper: running",
            "main: after a zero-length sleep, the result is 99",
            "main: after CPU-bound work, the result is 99",
        ]
        self.assertEqual(self.lines(), expected)

    def pulse_rows(self, *words: str) -> dict[str, str]:
        """Checks what both modes share, and maps each message, in order, to its thread."""
        pattern = r"(\d+\.\d+) s  process (\d+)(?:  thread (\d+))?  (.*)"
        rows = [self.fields(pattern, line) for line in self.lines(*words)]
        self.assertCountEqual([message for *_, message in rows], [*PULSES, SUM])
        self.assertEqual(len({process for _, process, *_ in rows}), 1)
        for seconds, _, _, message in rows:
            due = 2 if message == SUM else PULSES.index(message) / 2
            self.assertGreaterEqual(float(seconds), due)
        return {message: thread for _, _, thread, message in rows}

    def sleep_and_pulse(self) -> None:
        self.assertEqual(list(self.pulse_rows()), [*PULSES[:4], SUM, *PULSES[4:]])

    def sleep_and_pulse_parallel(self) -> None:
        threads = self.pulse_rows("--parallel")
        main_thread = threads.pop(SUM)
        self.assertEqual(list(threads), PULSES)
        self.assertNotIn(main_thread, threads.values())

    def pipeline(self) -> None:
        self.assertEqual(self.lines(), ["78498 primes below 1000000, in 500 batches"])

    def frame_loop(self) -> None:
        began = time.monotonic()
        frames, jitter = self.lines()
        elapsed = time.monotonic() - began
        self.assertGreaterEqual(elapsed, 119 / 120)
        (blinks,) = self.fields(r"120 frames at 120 Hz: 120 moves, (\d+) blinks", frames)
        self.assertTrue(1 <= int(blinks) <= elapsed * 10)
        pattern = r"jitter.*: median ([\d.]+) us, p99 ([\d.]+) us, worst ([\d.]+) us"
        figures = [float(figure) for figure in self.fields(pattern, jitter)]
        self.assertEqual(figures, sorted(figures))

    def find_race(self) -> None:
        usual, *_, found, advice = self.lines()
        self.assertEqual(usual, "seed 0: all is well")
        (seed,) = self.fields(r"seed (\d+): the lease was used after it was closed", found)
        self.assertTrue(advice.endswith(f"find_race {seed}"))
        story = [
            "minute 60: the reaper sees that the lease has run out",
            "minute 60: the client renews the lease",
            "minute 60: the reaper closes the lease",
            "minute 60: the client uses the lease",
        ]
        self.assertEqual(self.lines(seed), [*story, found])


if __name__ == "__main__":
    Examples.command = sys.argv[2:]
    unittest.main(argv=[sys.argv[0], f"Examples.{sys.argv[1]}"])
