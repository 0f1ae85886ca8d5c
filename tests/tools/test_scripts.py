#!/usr/bin/env python3
"""Test the scripts that draw a timeline and compile the manual's samples.

Usage: test_scripts.py COMPILER SLEEP_AND_PULSE
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

TOOLS = Path(__file__).resolve().parents[2] / "tools"
PAGE = """\
```c
int main(void) { return lull_yield(); }
```
<!-- given: lull_task task; -->
```c
lull_cancel(task);
```
```c
lull_cancel(task);
```
```sh
not C
```
"""


def run_tool(name: str, *words: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, str(TOOLS / name), *words]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


class Scripts(unittest.TestCase):
    compiler = example = ""

    def setUp(self) -> None:
        self.file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "input"

    def test_a_broken_sample_is_found_at_its_line(self) -> None:
        self.file.write_text(PAGE)
        done = run_tool("check_samples.py", "--compiler", self.compiler, str(self.file))
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"(?s)input:9: the sample does not.*2 passed, 1 failed")

    def test_the_picture_has_a_track_for_each_task(self) -> None:
        subprocess.check_output([self.example, "--timeline", self.file])
        picture = ElementTree.fromstring(run_tool("timeline_picture.py", str(self.file)).stdout)
        self.assertLessEqual({"main", "pulse", "2 s"}, {element.text for element in picture})
        running = [element for element in picture if element.get("fill") == "#0b62a4"]
        self.assertEqual(len({element.get("y") for element in running[1:]}), 2)

    def test_a_file_that_is_no_timeline_is_refused(self) -> None:
        self.file.write_text("[]")
        done = run_tool("timeline_picture.py", str(self.file))
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("not a timeline", done.stderr)


if __name__ == "__main__":
    Scripts.compiler, Scripts.example = sys.argv[1:]
    unittest.main(argv=sys.argv[:1])
