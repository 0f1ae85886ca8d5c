"""The results as a plain table, as Markdown and as a chart."""
import math
from html import escape
from typing import Optional

from results import Result
from rows import AtLeast, AtMost, Faster

NAMES = {
    "bare": "bare calls", "boost": "Boost.Fiber", "go": "Go", "st": "State Threads",
    "tokio": "Tokio",
}
UNITS = {"memory": " B", "calls": "", "early": "", "speedup": "×", "rate": "/s"}
HEADINGS = ["lull", "Best peer", "Ratio", "Goal", "Reached", "Verdict"]


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def quantity(value: float, metric: str) -> str:
    if metric in UNITS:
        return figure(value) + UNITS[metric]
    for scale, unit in (1e6, "ms"), (1e3, "µs"):
        if value >= scale:
            return f"{figure(value / scale)} {unit}"
    return f"{figure(value)} ns"


def times(ratio: Optional[float]) -> str:
    if ratio is None:
        return ""
    return f"{ratio:.2f}×" if 0.01 <= ratio < 10 else f"{figure(ratio)}×"


def value_of(result: Result, name: Optional[str]) -> str:
    return quantity(result.values[name], result.row.metric) if name in result.values else ""


def peer_and_value(result: Result, peer: Optional[str]) -> str:
    return f"{NAMES.get(peer, peer)} {value_of(result, peer)}" if peer else ""


def goal_text(result: Result) -> str:
    goal, peer = result.row.goal, result.goal_peer
    if isinstance(goal, Faster):
        against = "best" if peer == result.best() else peer_and_value(result, peer)
        return f"{goal.ratio:.3g}× {against}"
    if isinstance(goal, (AtMost, AtLeast)):
        sign = "≤" if isinstance(goal, AtMost) else "≥"
        return f"{sign} {quantity(goal.value, result.row.metric)}"
    return ""


def cells(result: Result) -> list[str]:
    best = result.best() if result.ratio is not None else None
    return [value_of(result, "lull"), peer_and_value(result, best), times(result.ratio),
            goal_text(result), times(result.ratio_to(result.goal_peer)), result.verdict]


def summary(results: list[Result]) -> str:
    verdicts = [result.verdict for result in results]
    return (f"{len(results)} rows: {verdicts.count('met')} goals met, "
            f"{verdicts.count('missed')} missed, {verdicts.count('failed')} not measured")


def plain_table(results: list[Result]) -> str:
    lines = [["Row", *HEADINGS], *([result.row.name, *cells(result)] for result in results)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def markdown(results: list[Result], setting: str) -> str:
    lines = [["Workload", *HEADINGS], ["---", "--:", "---", "--:", "---", "--:", "---"],
             *([result.row.title, *cells(result)] for result in results)]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"{setting}\n\n{table}\n{summary(results)}.\n"


LEFT, OCTAVE, LINE, TOP = 400, 50, 16, 56
LEAST, MOST = -3, 5  # the axis runs between these powers of two; longer bars are cut


def position(ratio: float) -> float:
    return round(LEFT + OCTAVE * (math.log2(min(max(ratio, 2**LEAST), 2**MOST)) - LEAST), 1)


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(result: Result, ratio: float, y: int) -> str:
    start, end = sorted((position(1), position(ratio)))
    colour = "#2166ac" if ratio >= 2 else "#92c5de" if ratio >= 1 else "#d6604d"
    peer = result.best() or ""
    return (text(LEFT - 8, y + 11, "end", result.row.title)
            + f'<rect x="{start:g}" y="{y + 2}" width="{end - start:.1f}" height="{LINE - 4}"'
            + f' fill="{colour}"/>'
            + text(end + 4, y + 11, "start", f"{times(ratio)} {NAMES.get(peer, peer)}"))


def chart(results: list[Result]) -> str:
    """One bar for each row that has a peer, best first, on a logarithmic axis."""
    bars = [(result, result.ratio) for result in reversed(results) if result.ratio is not None]
    width, height = position(2**MOST) + 130, TOP + LINE * len(bars) + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height}"'
        f' width="{width:g}" height="{height}" font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(width / 2, 20, "middle", "lull against the best peer of each row (right is better)"),
    ]
    for power in range(LEAST, MOST + 1):
        x, label = position(2**power), f"{2**power}×" if power >= 0 else f"1/{2**-power}"
        colour = "#ddd" if power else "#222"
        parts.append(f'<path d="M{x:g} {TOP}V{height - 12}" stroke="{colour}"/>'
                     + text(x, TOP - 8, "middle", label))
    parts += [bar(result, ratio, TOP + LINE * index) for index, (result, ratio) in enumerate(bars)]
    return "\n".join([*parts, "</svg>\n"])
