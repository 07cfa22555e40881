"""Replay every strategy on the stored webs, and print the Markdown table of docs/strategies.md.

python -m benchmarks.strategies [--tasks NAME|FILE] [STRATEGY ...]
"""

import argparse
from collections.abc import Sequence
from statistics import mean

from benchmarks.replay import Figures, Setup, measure
from benchmarks.webs import load_tasks
from focuscrawl.core.errors import FocusError, unknown
from focuscrawl.focus.strategies import STRATEGIES

BASELINE = "bfs"
COLUMNS = ("Strategy", "found", "from examples", "from a word", "wiki, examples", "× bfs there", "F1", "CPU s a run")


def found(runs: Sequence[Figures], start: str | None = None, web: str | None = None) -> float:
    chosen = [run.found for run in runs if start in (None, run.start) and web in (None, run.web)]
    return mean(chosen) if chosen else float("nan")


def row(strategy: str, runs: Sequence[Figures], baseline: Sequence[Figures]) -> list[str]:
    on_wiki = found(runs, "examples", "wiki")
    return [
        f"`{strategy}`",
        *(f"{share:.3f}" for share in (found(runs), found(runs, "examples"), found(runs, "word"), on_wiki)),
        f"{on_wiki / (found(baseline, 'examples', 'wiki') or float('nan')):.2f}",
        f"{mean(run.f1 for run in runs):.2f}",
        f"{mean(run.seconds for run in runs):.1f}",
    ]


def show(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("strategies", nargs="*", metavar="STRATEGY", help="default: all")
    parser.add_argument("--tasks", default="tasks")
    args = parser.parse_args()
    try:
        for name in set(args.strategies) - set(STRATEGIES):
            raise unknown("strategy", name, STRATEGIES)
        tasks = load_tasks(args.tasks)
        baseline = measure(tasks, Setup(BASELINE))
        show(COLUMNS)
        show(["---", *["---:"] * (len(COLUMNS) - 1)])
        for name in args.strategies or STRATEGIES:
            show(row(name, baseline if name == BASELINE else measure(tasks, Setup(name)), baseline))
    except (FocusError, OSError) as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
