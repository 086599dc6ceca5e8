#!/usr/bin/env python3
"""Plots the speed-ups over cuDSS in corbel_bench's TSV files: a dot a problem, a bar at the mean.

Needs Matplotlib. Example: bench/plot.py models.tsv matrices.tsv --output docs/speedup.svg
"""

import argparse
import csv
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

Row = dict[str, str]
Pair = tuple[Row, Row]  # Corbel's row, and the peer's

LAX_TOLERANCE = 1e-10  # as in the benchmark's own means


@dataclass(frozen=True)
class Phase:
    title: str
    ours: str
    peer: str
    needs_accurate_peer: bool = False


PHASES = [
    Phase("Analysis", "analysis_s", "analysis_s"),
    Phase("Factorization", "factor_s", "factor_s"),
    Phase("Solve", "solve_s", "solve_s"),
    Phase("Solve, 16 columns", "solve16_s", "solve16_s"),
    Phase("First solve", "first_solve_s", "first_solve_s"),
    Phase("First solve, any device", "first_automatic_s", "first_solve_s"),
    Phase("Refactor and solve", "refactor_solve_s", "refactor_solve_s", needs_accurate_peer=True),
]


def read_groups(paths: list[Path]) -> dict[str, list[Pair]]:
    """The problems that both solvers finished, by the title of their panel."""
    rows: dict[tuple[str, str], Row] = {}
    for path in paths:
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                if not row["failure"]:
                    rows[row["problem"], row["solver"]] = row
    groups: dict[str, list[Pair]] = {}
    for (problem, solver), row in rows.items():
        if solver == "Corbel" and (problem, "cuDSS") in rows:
            title = "model problems" if problem.startswith("model:") else "application matrices"
            groups.setdefault(title, []).append((row, rows[problem, "cuDSS"]))
    return groups


def speedups(phase: Phase, pairs: list[Pair]) -> list[float]:
    return [
        float(peer[phase.peer]) / float(ours[phase.ours])
        for ours, peer in pairs
        if ours[phase.ours]
        and (not phase.needs_accurate_peer or float(peer["backward_error"]) <= LAX_TOLERANCE)
    ]


def draw_panel(axes: Axes, title: str, pairs: list[Pair]) -> None:
    measured = {phase.title: ratios for phase in PHASES if (ratios := speedups(phase, pairs))}
    for y, ratios in enumerate(measured.values()):
        mean = geometric_mean(ratios)
        axes.plot(ratios, [y] * len(ratios), "o", color="#2a78b8", alpha=0.4, markeredgewidth=0)
        axes.plot(mean, y, "|", color="black", markersize=14, markeredgewidth=2)
        axes.text(1.02, y, f"{mean:.2f}x", va="center", transform=axes.get_yaxis_transform())
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(range(len(measured)), list(measured))
    axes.set_ylim(len(measured) - 0.5, -0.5)
    axes.set_title(f"{len(pairs)} {title}", loc="left")
    axes.grid(axis="x", alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", type=Path, nargs="+", help="later rows replace earlier ones")
    parser.add_argument("--output", type=Path, required=True, help="an .svg or .png file")
    arguments = parser.parse_args()
    try:
        groups = read_groups(arguments.tsv)
    except OSError as error:
        parser.error(str(error))
    except KeyError as error:
        parser.error(f"no column {error}: give files that corbel_bench --tsv wrote")
    if not groups:
        parser.error("no problem has a row of both Corbel and cuDSS")

    figure = Figure(figsize=(8, 2.8 * len(groups) + 0.4), layout="constrained")
    panels = figure.subplots(len(groups), sharex=True, squeeze=False)[:, 0]
    for axes, (title, pairs) in zip(panels, groups.items(), strict=True):
        draw_panel(axes, title, pairs)
    panels[-1].set_xlabel("Times as fast as cuDSS: a dot a problem, a bar at the geometric mean")
    # Text stays text, and the same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "corbel"}):
        figure.savefig(arguments.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
