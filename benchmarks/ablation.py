"""What each part of the default strategy adds, and the plot of on-topic pages against requests.

python -m benchmarks.ablation [--tasks tuning]
python -m benchmarks.ablation --plot docs/harvest.png
"""

import argparse
from statistics import mean

import numpy as np

from benchmarks.replay import Setup, measure
from benchmarks.webs import Task, load_tasks
from focuscrawl.focus.calibration import calibration

# A part is removed by dropping the link weights whose names have one of these words.
PARTS = {
    "the topic's words in anchors, URLs and context": ("_words",),
    "terms learned by feedback": ("_profile", "_lift"),
    "the linking pages' verdicts, pooled": ("sources_",),
    "the yield of sibling links": ("siblings_", "neighbours_"),
    "the yield of hosts, folders, tokens and DOM paths": ("tokens_",),
    "exploring while lost": ("lost_",),
}


def without(words: tuple[str, ...]) -> Setup:
    weights = calibration(semantic=False)
    kept = {name: weight for name, weight in weights["link"].items() if not any(word in name for word in words)}
    return Setup(weights=weights | {"link": kept})


def table(tasks: list[Task]) -> None:
    setups = {"nothing": Setup(), **{part: without(words) for part, words in PARTS.items()}}
    for part, setup in (setups | {"refitting the link model": Setup(refits_links=False)}).items():
        runs = measure(tasks, setup)
        print(f"| {part} | {mean(run.found for run in runs):.3f} | {mean(run.f1 for run in runs):.3f} |", flush=True)


def plot(tasks: list[Task], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1, 2], [0, 1, 1], "--", color="#999", label="every request on topic")
    for strategy, colour in (("learned", "#0e8a6a"), ("best-first", "#e08a1e"), ("bfs", "#555")):
        curve = np.mean([run.curve for run in measure(tasks, Setup(strategy))], axis=0)
        axes.plot(np.linspace(0, 2, len(curve)), curve, color=colour, linewidth=2, label=strategy)
    axes.set(
        xlabel="requests, in multiples of the topic's size",
        ylabel="share of the topic's pages found",
        xlim=(0, 2),
        ylim=(0, 1.02),
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks")
    parser.add_argument("--plot", metavar="FILE")
    args = parser.parse_args()
    if args.plot:
        plot(load_tasks(args.tasks or "open"), args.plot)
    else:
        table(load_tasks(args.tasks or "tuning"))


if __name__ == "__main__":
    main()
