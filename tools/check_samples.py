#!/usr/bin/env python3
"""Compile every C sample of the README and the manual, with gcc or clang.

A sample is a fenced block marked `c`. It holds either declarations or statements, and is compiled
alone. One that does not include lull.h gets it and the common headers. A comment just before
the fence declares what a fragment takes for granted:

    <!-- given: lull_channel jobs; int handle(int job); -->
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Its blocks are the header's own lines, which reference.py --check holds to the header.
GENERATED = ROOT / "docs/reference.md"
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("lull", "stdio", "stdlib", "string"))
FLAGS = [
    *"-std=gnu11 -fsyntax-only -Wall -Wextra -Werror -Wno-unused -Wno-unused-parameter".split(),
    f"-I{ROOT / 'core/include'}",
    f"-I{ROOT}",
]
SAMPLE = re.compile(
    r"(?:<!-- given:(?P<given>(?:(?!-->).)*)-->\s*)?^ *```[cC] *\n(?P<code>.*?)^ *```",
    re.DOTALL | re.MULTILINE,
)


@dataclass
class Sample:
    page: Path
    line: int
    given: str
    code: str

    def forms(self) -> list[str]:
        """The sample as declarations, and as the body of a function."""
        headers = "" if re.search(r"#include .lull\.h", self.code) else HEADERS
        start = f"{headers}{self.given}\n"
        code = f'#line {self.line} "{self.page.as_posix()}"\n{self.code}'
        return [start + code, f"{start}int sample(void)\n{{\n{code}return 0;\n}}\n"]


def samples_of(page: Path) -> Iterator[Sample]:
    text = page.read_text("utf-8")
    for match in SAMPLE.finditer(text):
        line = text.count("\n", 0, match.start("code")) + 1
        yield Sample(page, line, match["given"] or "", match["code"])


def complaints_about(sample: Sample, compiler: str) -> str:
    """Nothing if either form compiles, and otherwise what the compiler says of both."""
    complaints = f"{sample.page}:{sample.line}: the sample does not compile\n"
    for kind, source in zip(("declarations", "statements"), sample.forms()):
        command = [compiler, *FLAGS, "-xc", "-"]
        done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
        if done.returncode == 0:
            return ""
        complaints += f"-- as {kind}:\n{done.stderr}"
    return complaints


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--compiler", default="cc")
    parser.add_argument("pages", nargs="*", type=Path, help="by default, all of them")
    arguments = parser.parse_args()

    manual = {*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")} - {GENERATED}
    samples = [sample for page in arguments.pages or sorted(manual) for sample in samples_of(page)]
    failures = [text for text in (complaints_about(s, arguments.compiler) for s in samples) if text]
    print(*failures, f"{len(samples) - len(failures)} passed, {len(failures)} failed", sep="\n")
    return 1 if failures or not samples else 0


if __name__ == "__main__":
    sys.exit(main())
