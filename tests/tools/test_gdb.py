#!/usr/bin/env python3
"""Run the commands of lull_gdb.py in gdb, on a live process and on its core file.

Usage: test_gdb.py DEBUGGEE
"""

from __future__ import annotations

import re
import resource
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "tools/lull_gdb.py"
STOP = ["break stop_here", "run"]
QUESTIONS = [
    "lull tasks",
    "lull backtrace -full deep sleeper",
    "lull backtrace 3",
    "lull backtrace main",
    "lull backtrace new born",
    "lull backtrace twin",
    "lull backtrace ghost",
    "backtrace",
]
SKIPPED = 77


def ask(files: list[str], commands: list[str]) -> dict[str, str]:
    """Maps each command to what gdb answered."""
    words = ["gdb", "-nx", "-batch", "-x", str(SCRIPT), *files]
    for command in commands:
        words += ["-ex", r"echo @@\n", "-ex", command]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(done.stdout)
    return dict(zip(commands, done.stdout.split("@@\n")[1:]))


def functions(backtrace: str) -> list[str]:
    return re.findall(r"(?m)^#\d+ +(?:0x\w+ in )?(\S+) \(", backtrace)


class Commands(unittest.TestCase):
    program = ""

    def assert_calls(self, backtrace: str, callers: list[str]) -> None:
        self.assertTrue(backtrace.startswith("#0 "))
        self.assertIn(" ".join(callers), " ".join(functions(backtrace)))
        self.assertNotRegex(backtrace, r"\?\?|corrupt|Python")

    def assert_answers(self, answers: dict[str, str]) -> None:
        table, asleep, on_worker, running, unstarted, twin, ghost, own = map(answers.get, QUESTIONS)
        assert table and asleep and on_worker and running and unstarted and twin and ghost and own
        rows = [re.split(r"  +", row) for row in re.findall(r"(?m)^ +\d+  0x\w+ +(.*)", table)]
        expected = [
            ["main", "running on thread 1"],
            ["deep sleeper", "waiting for a sleep to end"],
            ["twin", "waiting for an item from a channel"],
            ["twin", "ready, cancelled"],
            ["task-5", "waiting for task 'deep sleeper'"],
            ["new born", "not started"],
        ]
        self.assertEqual(rows, expected)
        self.assert_calls(asleep, [*["sleep_deep_down"] * 3, "sleeper"])
        self.assertEqual(re.findall(r"marker = (\d+)", asleep), ["4200", "4201", "4202"])
        self.assertNotIn("stop_here", asleep)
        self.assert_calls(on_worker, ["receiver"])
        self.assert_calls(running, ["stop_here", "start"])
        self.assertRegex(unstarted, "Not started.*<sleeper>")
        self.assertIn("2 tasks are 'twin'", twin)
        self.assertIn("no task 'ghost'", ghost)
        self.assertEqual(functions(own), functions(running))

    def test_a_live_process_goes_on_unharmed(self) -> None:
        answers = ask([self.program], [*STOP, *QUESTIONS, "continue"])
        self.assert_answers(answers)
        self.assertIn("exited normally", answers["continue"])

    def test_a_core_file_from_gdb(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            ask([self.program], [*STOP, f"lull core {folder}/core"])
            self.assert_answers(ask([self.program, f"{folder}/core"], QUESTIONS))

    def test_a_core_file_from_the_kernel(self) -> None:
        most = resource.getrlimit(resource.RLIMIT_CORE)[1]
        if Path("/proc/sys/kernel/core_pattern").read_text() != "core\n" or most == 0:
            self.skipTest("this system does not leave core files in the working directory")
        resource.setrlimit(resource.RLIMIT_CORE, (most, most))
        with tempfile.TemporaryDirectory() as folder:
            ask([self.program], [f"set cwd {folder}", *STOP, "signal SIGABRT"])
            (core,) = Path(folder).iterdir()
            self.assert_answers(ask([self.program, str(core)], QUESTIONS))

    def test_without_a_run(self) -> None:
        answers = ask([self.program], ["lull tasks", "break main", "run", "lull backtrace main"])
        self.assertIn("no process", answers["lull tasks"])
        self.assertIn("no thread has a run", answers["lull backtrace main"])


if __name__ == "__main__":
    if not shutil.which("gdb"):
        print("skipped: there is no gdb")
        sys.exit(SKIPPED)
    Commands.program = sys.argv[1]
    unittest.main(argv=sys.argv[:1], buffer=True)
