#!/usr/bin/env python3
"""Write docs/reference.md from the comments of lull.h that open with two stars.

Usage: reference.py [--check]   (--check only says whether the page is up to date)
"""

from __future__ import annotations

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = ROOT / "core/include/lull.h"
PAGE = ROOT / "docs/reference.md"
INTRODUCTION = """\
# Reference

Everything in `lull.h`, from which `tools/reference.py` generates this page. Labels such as O2 and
C5 name the [rules](rules.md).
"""
# A comment, and the declarations that follow it up to a blank line.
ENTRY = re.compile(r"^/\*\* (.*?)\s*\*/\n((?:[^\n]+\n)*)", re.DOTALL | re.MULTILINE)
CPLUSPLUS_CHOICE = re.compile(r"#ifdef __cplusplus\n.*?#else\n(.*?)#endif\n", re.DOTALL)
INLINE_FUNCTION = re.compile(r"static inline ([^\n]*)\n\{\n.*?^\}\n", re.DOTALL | re.MULTILINE)
STRUCT = re.compile(r"typedef struct (\w+) \{\n(.*?)\} \1;", re.DOTALL)


def hide_private_members(struct: re.Match[str]) -> str:
    if "lull__" not in struct[2]:
        return struct[0]
    return f"typedef struct {struct[1]} {{ /* private */ }} {struct[1]};"


def public_form(code: str) -> str:
    code = CPLUSPLUS_CHOICE.sub(r"\1", code)
    code = INLINE_FUNCTION.sub(r"\1;\n", code)
    return STRUCT.sub(hide_private_members, code)


def paragraphs(comment: str) -> list[str]:
    text = re.sub(r"(?m)^ \* ?", "", comment)
    return [textwrap.fill(part, 100, break_on_hyphens=False) for part in text.split("\n\n")]


def blocks(header: str) -> Iterator[str]:
    for comment, code in ENTRY.findall(header):
        first, *rest = paragraphs(comment)
        if code:
            yield f"```c\n{public_form(code)}```"
        yield f"#{first}" if first.startswith("# ") else first
        yield from rest


def render(header: str) -> str:
    body = list(blocks(header))
    titles = [block.removeprefix("## ") for block in body if block.startswith("## ")]
    anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
    contents = " ·\n".join(f"[{title}](#{anchor})" for title, anchor in zip(titles, anchors))
    return INTRODUCTION + "\n" + "\n\n".join([contents, *body]) + "\n"


def public_names(text: str) -> set[str]:
    return set(re.findall(r"\b(?:lull|LULL)_[A-Za-z]\w*\b(?<!_)", text)) - {"LULL_H"}


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--check", action="store_true", help="write nothing; fail if out of date")
    check = parser.parse_args().check

    header = HEADER.read_text("utf-8")
    page = render(header)
    declared = "".join(re.findall(r"(?s)```c\n.*?```", page))
    if missing := public_names(header) - public_names(declared):
        return f"{HEADER}: not declared under a /** comment: {', '.join(sorted(missing))}"
    if not check:
        PAGE.write_text(page, "utf-8", newline="\n")
    elif not PAGE.exists() or PAGE.read_text("utf-8") != page:
        return f"{PAGE} is out of date; run tools/reference.py"
    return None


if __name__ == "__main__":
    sys.exit(main())
