"""Parses a timeline as a trace viewer would. Usage: check_timeline.py TEST_TIMELINE"""

import itertools
import json
import subprocess
import sys
from decimal import Decimal
from typing import Any

NAMES = ["main", '"quoted"\\', "line\r\nend\x01", "\u20ac\U0001f634", "\ufffd" * 11]


def check_track(spans: list[dict[str, Any]]) -> None:
    """A task takes three turns, and spends 2 ms of the last one holding its thread."""
    states = [span["name"] for span in spans]
    assert states == "ready running ready running waiting ready running".split(), states
    assert spans[-1]["dur"] >= 1000, spans
    for span, following in itertools.pairwise(spans):
        assert 0 <= span["ts"] <= span["ts"] + span["dur"] <= following["ts"], (span, following)


def main(program: str) -> None:
    output = subprocess.check_output([program, "--child", "child_prints_a_timeline"])
    events = json.loads(output.decode("utf-8"), parse_float=Decimal)["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert list(tracks.values()) == NAMES, tracks
    for track in list(tracks)[1:]:
        check_track([e for e in events if e["ph"] == "X" and e["tid"] == track])


if __name__ == "__main__":
    main(sys.argv[1])
