"""What each kind of evidence adds on webs left out of the fit, and the plot of on-topic pages against requests.

python -m benchmarks.ablation [MODEL ...]     # after `make refit`, whose samples it uses
python -m benchmarks.ablation --plot harvest.png
"""

import argparse
import pickle
from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from benchmarks.refit import trees
from benchmarks.refit.recipes import OF_CRAWLS
from benchmarks.refit.trees import Recipe, Samples
from benchmarks.replay import Setup, measure
from benchmarks.webs import Task, cache_path, load_tasks
from focuscrawl.core.fitted import FittedModel
from focuscrawl.core.records import Floats
from focuscrawl.output.evidence import wording_of

FOLDS = 3
Predict = Callable[[list[Samples], Floats], Floats]


def left_out_loss(samples: list[Samples], predict: Predict) -> float:
    """The log loss of predictions for webs that the model was not fitted on."""
    webs, total = sorted({one.web for one in samples if "+" not in one.web}), 0.0
    for held in (webs[fold::FOLDS] for fold in range(FOLDS)):
        rows, targets, weights = trees.stacked([one for one in samples if one.web in held])
        chances = predict([one for one in samples if one.web in webs and one.web not in held], rows)
        total -= weights @ (targets * np.log(chances) + (1 - targets) * np.log1p(-chances))
    return float(total / sum(one.weights.sum() for one in samples if one.web in webs))


def with_trees(recipe: Recipe, without: str = "") -> Predict:
    kept = np.array([wording_of(name) != without for name in recipe.features])

    def predict(samples: list[Samples], rows: Floats) -> Floats:
        model = FittedModel(**trees.fit(recipe, [one._replace(rows=one.rows * kept) for one in samples]))
        return model.chances(dict(zip(recipe.features, rows.T, strict=True)))

    return predict


def linear(samples: list[Samples], rows: Floats) -> Floats:
    seen, classes, weights = trees.as_classes(*trees.stacked(samples))
    model = make_pipeline(QuantileTransformer(random_state=0), LogisticRegression(max_iter=300))
    return np.asarray(model.fit(seen, classes, logisticregression__sample_weight=weights).predict_proba(rows)[:, 1])


def table(name: str) -> None:
    recipe = OF_CRAWLS[name]
    samples = [run[name] for run in pickle.loads(cache_path("samples").read_bytes()) if name in run]
    whole = left_out_loss(samples, with_trees(recipe))
    print(f"{name}: log loss {whole:.4f}; as a linear model {left_out_loss(samples, linear) / whole - 1:+.1%}")
    for kind in dict.fromkeys(map(wording_of, recipe.features)):
        print(f"  without {kind}: {left_out_loss(samples, with_trees(recipe, kind)) / whole - 1:+.1%}", flush=True)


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
    parser.add_argument("models", nargs="*", default=list(OF_CRAWLS), metavar="MODEL")
    parser.add_argument("--plot", metavar="FILE")
    args = parser.parse_args()
    if args.plot:
        plot(load_tasks("tasks"), args.plot)
    else:
        for name in args.models:
            table(name)


if __name__ == "__main__":
    main()
