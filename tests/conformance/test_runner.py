#!/usr/bin/env python3
"""Test lull-conformance from outside.

Usage: test_runner.py CLASS COMMAND...
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import generate
import oracle

SCENARIOS = Path(__file__).parent / "scenarios"
SLEEPER = "task main\nsleep 1\nprint awake\nend\n"


def main_of(body: str) -> str:
    return f"task main\n{body}\nend\n"


def asyncio_trace(text: str) -> str:
    return "".join(f"{line}\n" for line in oracle.Run(text).trace)


class RunnerTest(unittest.TestCase):
    command: list[str] = []

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *words: str, text: str = "", fault: str = "") -> tuple[int, str, str]:
        """The exit status, output and errors, with their line ends untouched."""
        done = subprocess.run(
            [*self.command, *words],
            input=text.encode(),
            capture_output=True,
            cwd=self.folder,
            env={**os.environ, "LULL_FAULT": fault},
        )
        return done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace")

    def write(self, name: str, text: str, trace: str) -> str:
        (self.folder / f"{name}.scenario").write_bytes(text.encode())
        (self.folder / f"{name}.trace").write_bytes(trace.encode())
        return f"{name}.scenario"

    def assert_trace(self, text: str, trace: str) -> None:
        self.assertEqual(self.call("trace", "-", text=text)[:2], (0, trace))

    def assert_refused(self, text: str, line: int, cause: str) -> None:
        status, output, errors = self.call("trace", self.write("bad", text, ""))
        self.assertEqual((status, output), (2, ""))
        self.assertRegex(errors, rf"(?m)^bad\.scenario:{line}: .*{cause}.*\n\Z")


class Spelling(RunnerTest):
    def test_untidy_files_give_the_clean_trace(self) -> None:
        clean = (SCENARIOS / "nested-timeouts.scenario").read_text()
        trace = (SCENARIOS / "nested-timeouts.trace").read_text()
        untidy = {
            "CRLF": clean.replace("\n", "\r\n"),
            "CR": clean.replace("\n", "\r"),
            "BOM": "\ufeff" + clean,
            "tabs": clean.replace(" ", "\t"),
            "trailing spaces": clean.replace("\n", " \t \n\n"),
            "upper case": re.sub(r"(?m)^ *\w+", lambda word: word[0].upper(), clean),
            "no final newline": clean.rstrip(),
            "padded numbers": re.sub(r" (\d)", r" +0\1", clean),
        }
        for name, text in untidy.items():
            with self.subTest(name):
                self.assert_trace(text, trace)

    def test_untidy_traces_match(self) -> None:
        name = self.write("a", SLEEPER, "\ufeff1 main awake \r\nend ok")
        self.assertEqual(self.call("check", name)[:2], (0, "1 passed, 0 failed\n"))

    def test_printed_text_is_kept_as_it_is(self) -> None:
        text = "Ünï  %s\t#\x1a End"
        self.assert_trace(main_of(f"print {text}\nprint"), f"0 main {text}\n0 main \nend ok\n")


class BadInput(RunnerTest):
    def test_statements(self) -> None:
        for body, cause in {
            "dance 3": "unknown statement 'dance'",
            "\x1b[2J": r"unknown statement '\?\[2J'",
            "x" * 5000: r"unknown statement 'x+\.\.\.'",
            "spawn ghost": "unknown task 'ghost'",
            "await Main": "unknown task 'Main'",
            "spawn": "bad name ''",
            "wait go # soon": "bad name 'go # soon'",
            "yield 2": "'yield' takes no argument",
            "task inner": "missing 'end' for the 'task' of line 1",
            "print a\0b": "zero byte",
        }.items():
            with self.subTest(cause):
                self.assert_refused(main_of(body), 2, cause)

    def test_numbers(self) -> None:
        sleeps = ["", "-", "soon", "1.5", "1,000", "1e3", "0x10", "5 ms", "9" * 40, "-" + "9" * 19]
        others = ["timeout 0", "repeat -1", "return -1", "return 2147483648"]
        for body in [*(f"sleep {number}" for number in sleeps), *others]:
            with self.subTest(body):
                self.assert_refused(main_of(body), 2, "bad number")

    def test_structure(self) -> None:
        self.assert_refused("", 1, "no task 'main'")
        self.assert_refused("\r\n\r\ntask main\r\n", 3, "missing 'end' for 'task main'")
        self.assert_refused("task main\nrepeat 2\nyield\n", 2, "missing 'end' for 'repeat 2'")
        self.assert_refused("yield\n", 1, "'yield' is outside any task")
        self.assert_refused(main_of("end"), 3, "'end' is outside any task")
        self.assert_refused(main_of("") * 2, 4, "already defined on line 1")


class Limits(RunnerTest):
    def test_size(self) -> None:
        comments = ("#" * 1023 + "\n") * 8191
        padding = "#" * (1024 - len(SLEEPER))
        self.assert_trace(comments + SLEEPER + padding, "1 main awake\nend ok\n")
        self.assert_refused(comments + SLEEPER + padding + "#", 8196, "limit of 8 MiB")

    def test_nesting(self) -> None:
        def nested(depth: int) -> str:
            return main_of("timeout 1\n" * depth + "sleep 2\n" + "end\n" * depth)

        self.assert_trace(nested(100), "1 main timed out\nend ok\n")
        self.assert_refused(nested(101), 102, "limit of 100 blocks")

    def test_live_tasks(self) -> None:
        text = main_of("repeat 999999999\nspawn idle\nend") + "task idle\nend\n"
        self.assert_refused(text, 3, r"\d+ live tasks")

    def test_steps(self) -> None:
        self.assert_refused(main_of("repeat 1000000000000\nend"), 2, "limit of 20000000 steps")

    def test_trace(self) -> None:
        text = main_of(f"repeat 999999999\nprint {'x' * 100000}\nend")
        self.assert_refused(text, 2, "limit of 64 MiB")

    def test_time(self) -> None:
        self.assert_refused(main_of("repeat 10\nsleep 1000000000000\nend"), 3, "292 years")

    def test_many_names(self) -> None:
        tasks = "".join(f"task t{n}\nset e{n}\nreturn {n}\nend\n" for n in range(20000))
        text = tasks + main_of("spawn t12345\nwait e12345\nawait t12345")
        self.assert_trace(text, "0 main t12345 is 12345\nend ok\n")


class CommandLine(RunnerTest):
    def test_a_mismatch_shows_its_first_line(self) -> None:
        good = self.write("good", SLEEPER, "1 main awake\nend ok\n")
        for trace, line, expected, actual in [
            ("2 main awake\nend deadlock\n", 1, "2 main awake", "1 main awake"),
            ("1 main awake\n", 2, "(the end of the trace)", "end ok"),
            ("1 main awake\nend ok\nmore\n", 3, "more", "(the end of the trace)"),
        ]:
            report = (
                f"bad.scenario: line {line} of the trace differs\n"
                f"  expected: {expected}\n  actual:   {actual}\n1 passed, 1 failed\n"
            )
            bad = self.write("bad", SLEEPER, trace)
            self.assertEqual(self.call("check", bad, good)[:2], (1, report))

    def test_bad_files_outrank_a_mismatch(self) -> None:
        names = [self.write(name, SLEEPER, "end ok\n") for name in ("wrong", "alone")]
        (self.folder / "alone.trace").unlink()
        status, output, errors = self.call("check", *names, "absent.scenario", "wrong.trace")
        self.assertEqual((status, output.splitlines()[-1]), (2, "0 passed, 4 failed"))
        for part in ("alone.trace: cannot open", "absent.scenario: cannot open", "X.scenario"):
            self.assertIn(part, errors)

    def test_the_tick_does_not_change_a_virtual_trace(self) -> None:
        for words in (["--tick", "0.25", "-"], ["-", "--tick=3600000", "--clock=virtual"]):
            outcome = self.call("trace", *words, text=SLEEPER)
            self.assertEqual(outcome[:2], (0, "1 main awake\nend ok\n"))

    def test_misuse(self) -> None:
        for words, cause in {
            "dance": "unknown command",
            "trace": "exactly one file",
            "trace a b": "exactly one file",
            "check": "at least one file",
            "trace --fast -": "unknown option '--fast'",
            "trace - --clock": "a value must follow",
            "trace --clock wall -": "virtual or real",
            **{f"trace --tick={bad} -": "milliseconds" for bad in ("", "0", "nan", "1e99", "5ms")},
        }.items():
            with self.subTest(words):
                status, output, errors = self.call(*words.split(), text=SLEEPER)
                self.assertEqual((status, output), (2, ""))
                self.assertIn(cause, errors)

    def test_help_states_the_limits(self) -> None:
        status, output, _ = self.call("--help")
        self.assertEqual(status, 0)
        self.assertIn("8 MiB, 100 nested blocks, 100000 live tasks", output)


class AgainstAsyncio(RunnerTest):
    def check_generated(self, clock: str, seeds: range) -> None:
        names = [self.write(f"random-{seed}", *generate.case(seed)) for seed in seeds]
        status, output, _ = self.call("check", "--clock", clock, *names)
        self.assertEqual((status, output.splitlines()[-1]), (0, f"{len(seeds)} passed, 0 failed"))

    def test_generated_on_the_virtual_clock(self) -> None:
        self.check_generated("virtual", range(2000, 2200))

    def test_generated_on_the_real_clock(self) -> None:
        self.check_generated("real", range(2200, 2205))

    def test_the_kept_traces_are_asyncios(self) -> None:
        paths = list(SCENARIOS.glob("*.scenario"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                kept = path.with_suffix(".trace").read_text()
                self.assertEqual(kept, asyncio_trace(path.read_text()))

    def test_what_the_generator_never_writes(self) -> None:
        for text in [
            main_of("result main\ntimeout 2\nawait main\nend\nawait main"),
            main_of("spawn vain\nawait vain") + "task vain\ntimeout 1\nawait vain\nend\nend\n",
            main_of("spawn vain\nawait vain") + "task vain\nawait vain\nend\n",
            main_of("print a\u2028end\x85b\x0cc\xa0"),
            main_of("spawn a#2\nspawn a\nspawn a") + "task a#2\nyield\nend\ntask a\nyield\nend\n",
            main_of("cancel main\nprint on\nyield"),
            main_of("yield\nspawn main\nresult main\nreturn 2147483647"),
            main_of("repeat 0\nprint never\nend\nsleep -1000000000000\nsleep 1000\nprint late"),
            main_of("timeout 3\nrepeat 2\nreturn 4\nend\nend\nprint never"),
        ]:
            with self.subTest(text):
                self.assert_trace(text, asyncio_trace(text))


class Faults(RunnerTest):
    """The program is built over faulty_clock.c."""

    def check(self, fault: str, tick: str, text: str, trace: str) -> tuple[int, str]:
        name = self.write("a", text, trace)
        return self.call("check", "--clock", "real", "--tick", tick, name, fault=fault)[:2]

    def test_a_stall_is_retried_and_reported(self) -> None:
        status, output = self.check("stall", "10", SLEEPER, "1 main awake\nend ok\n")
        self.assertEqual(status, 0)
        self.assertRegex(output, r"stall: [1-5]\n1 passed, 0 failed\n")

    def test_an_early_wake_up_fails_even_if_the_trace_is_right(self) -> None:
        status, output = self.check("early", "4000", main_of("sleep 1"), "end ok\n")
        self.assertEqual(status, 1)
        self.assertRegex(output, r"woke early\n.*stall: 0\n0 passed, 1 failed\n")

    def test_an_early_wake_up_is_not_retried_even_after_a_stall(self) -> None:
        text = main_of("sleep 1\nprint awake\nsleep 400")
        status, output = self.check("stall early", "10", text, "1 main awake\nend ok\n")
        self.assertEqual(status, 1)
        self.assertRegex(output, r"(?s)woke early\n.*stall: 0\n")

    def test_a_wrong_trace_is_no_stall(self) -> None:
        status, output = self.check("", "4000", main_of("print now"), "1 main now\nend ok\n")
        self.assertEqual(status, 1)
        self.assertIn("stall: 0\n", output)


if __name__ == "__main__":
    RunnerTest.command = sys.argv[2:]
    unittest.main(argv=sys.argv[:2])
