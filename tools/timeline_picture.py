#!/usr/bin/env python3
"""Draw a timeline that lull wrote as an SVG picture, on standard output.

Usage: timeline_picture.py TRACE.json > PICTURE.svg
"""

from __future__ import annotations

import argparse
import json
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

# In the order of drawing, so that a brief state is not covered by a long one.
COLOURS = {"waiting": "#d5dde6", "ready": "#e69f00", "running": "#0b62a4"}
WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 800, 90, 30, 40, 36, 24
NARROWEST = {"waiting": 0, "ready": 3, "running": 3}
Event = dict[str, Any]


def label(x: float, y: float, text: str, anchor: str = "start") -> str:
    text = escape(re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text))
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def legend() -> Iterator[str]:
    for index, (state, colour) in enumerate(reversed(COLOURS.items())):
        yield box(LEFT + 90 * index, 12, 12, 12, colour)
        yield label(LEFT + 90 * index + 18, 23, state)
    yield label(WIDTH - RIGHT, 23, "brief spans are widened to be seen", "end")


def axis(end: float, y: int) -> Iterator[str]:
    """`end` is in microseconds, as every time of the trace is."""
    magnitude = 10 ** math.floor(math.log10(end / 7))
    step = next(size * magnitude for size in (1, 2, 5, 10) if size * magnitude >= end / 7)
    unit, name = (1e6, "s") if end >= 1e6 else (1e3, "ms")
    for index in range(int(end / step) + 1):
        x = LEFT + index * step / end * (WIDTH - LEFT - RIGHT)
        yield box(x, y, 1, 5, "#555")
        yield label(x, y + 19, f"{index * step / unit:g} {name}", "middle")


def bars(spans: list[Event], rows: dict[int, int], end: float) -> Iterator[str]:
    scale = (WIDTH - LEFT - RIGHT) / end
    for state, colour in COLOURS.items():
        for span in (span for span in spans if span["name"] == state):
            length = span["dur"] * scale
            width = max(length, NARROWEST[state])
            x = LEFT + span["ts"] * scale - (width - length if state == "ready" else 0)
            yield box(x, rows[span["tid"]], width, BAR, colour)
            if "args" in span and width > 110:
                reason = f"for {span['args']['for']}"
                yield label(x + width / 2, rows[span["tid"]] + 17, reason, "middle")


def picture(events: list[Event]) -> Iterator[str]:
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    spans = [event for event in events if event["ph"] == "X"]
    rows = {task: TOP + ROW * index for index, task in enumerate(names)}
    end = max([1, *(span["ts"] + span["dur"] for span in spans)])
    bottom = TOP + ROW * len(rows)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 26}" '
        'font-family="sans-serif" font-size="13" fill="#222">'
    )
    yield box(0, 0, WIDTH, bottom + 26, "#fff")
    yield from legend()
    yield from (label(LEFT - 14, rows[task] + 17, name, "end") for task, name in names.items())
    yield from bars(spans, rows, end)
    yield from axis(end, bottom - 6)
    yield "</svg>"


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trace", type=Path)
    path = parser.parse_args().trace
    try:
        lines = list(picture(json.loads(path.read_bytes())["traceEvents"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        return f"{path}: not a timeline of lull's: {error!r}"
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    return None


if __name__ == "__main__":
    sys.exit(main())
