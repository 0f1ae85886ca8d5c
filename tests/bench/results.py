"""Judges a row from the runs of its trial."""
import math
from dataclasses import dataclass
from statistics import median
from typing import Optional

from measure import Metrics
from rows import FLOOR, AtLeast, AtMost, Faster, Row

Runs = dict[str, list[Metrics]]


@dataclass(frozen=True)
class Result:
    """`values` has each driver's figure. Where lull has peers, less is better."""

    row: Row
    values: dict[str, float]

    def best(self, peers: tuple[str, ...] = ()) -> Optional[str]:
        """The best of `peers`, if all were measured; by default, the best library."""
        if not all(peer in self.values for peer in peers):
            return None
        libraries = [name for name in self.values if name not in ("lull", FLOOR)]
        names = list(peers) or libraries
        return min(names, key=self.values.__getitem__) if names else None

    def ratio_to(self, peer: Optional[str]) -> Optional[float]:
        """Above 1 when lull is the better."""
        if peer is None or "lull" not in self.values or self.row.metric == "early":
            return None
        return self.values[peer] / self.values["lull"] if self.values["lull"] else math.inf

    @property
    def ratio(self) -> Optional[float]:
        return self.ratio_to(self.best())

    @property
    def goal_peer(self) -> Optional[str]:
        goal = self.row.goal
        return self.best(goal.peers) if isinstance(goal, Faster) else None

    @property
    def verdict(self) -> str:
        goal = self.row.goal
        if "lull" not in self.values:
            return "failed"
        if goal is None:
            return ""
        if isinstance(goal, AtMost):
            met = self.values["lull"] <= goal.value
        elif isinstance(goal, AtLeast):
            met = self.values["lull"] >= goal.value
        else:
            ratio = self.ratio_to(self.goal_peer)
            if ratio is None:
                return "failed"
            met = ratio >= goal.ratio
        return "met" if met else "missed"


def judge(row: Row, runs: Runs) -> Result:
    """Takes the median of the runs, except that an early wake-up in any of them counts."""
    values = {name: [run[row.metric] for run in each] for name, each in runs.items()}
    return Result(row, {name: sum(each) if row.metric == "early" else median(each)
                        for name, each in values.items()})


def contenders(result: Result) -> set[str]:
    """The drivers worth more runs: lull, the goal's peers, and any near enough to be the best."""
    names = {"lull"}
    if isinstance(result.row.goal, Faster):
        names.update(result.row.goal.peers)
    best = result.best()
    if best and result.ratio is not None:
        names.update(name for name, value in result.values.items()
                     if name != FLOOR and value <= 1.5 * result.values[best])
    return names


def ranked(results: list[Result]) -> list[Result]:
    """The worst ratio to the best peer comes first, and rows without one last."""
    return sorted(results, key=lambda result: (result.ratio is None, result.ratio or 0))
