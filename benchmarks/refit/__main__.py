"""Fit all shipped models from nothing, the same each time.

    python -m benchmarks.refit                      # what `make refit` runs
    python -m benchmarks.refit --leave-out FOLDER   # also fit them without each web, for benchmarks.replay --models

The models of main text and role come first. Then each round crawls the training topics with the models of the round
before, and fits new ones on what it saw. Early rounds are guided by the labels, as their models know little.
The last fit of the verdict also takes made-up mixtures of pages.
"""

import argparse
import pickle
import random
import shutil
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.refit import main_text, trees
from benchmarks.refit.crawls import JUDGES, collect, training_tasks
from benchmarks.refit.mixtures import mixtures
from benchmarks.refit.recipes import LAST_VERDICT, OF_CRAWLS, ROLE
from benchmarks.refit.roles import PAGE_TYPES, role_samples
from benchmarks.refit.trees import Recipe, Samples
from benchmarks.replay import each_run
from benchmarks.webs import ROOT, cache_path
from focuscrawl.core.fitted import FittedModel

SHIPPED = ROOT / "focuscrawl" / "core"
# Each round's share of the training crawls, and the share of their requests that the labels guide.
ROUNDS = ((0.06, 0.9), (0.1, 0.4), (0.12, 0.1), (0.2, 0.1), (1.0, 0.05))
FOLDS = 4  # Webs are left out several at a time, as a fit takes minutes.

Runs = list[dict[str, Samples]]


def refit_roles(webs: Sequence[str], leave_out: bool) -> None:
    with get_context("fork").Pool() as pool:
        samples = pool.map(role_samples, [*webs, PAGE_TYPES], 1)
    trees.save(trees.fit(ROLE, samples), SHIPPED / "role.json", sum(len(one.targets) for one in samples))
    for one in samples if leave_out else ():
        model = FittedModel(**trees.fit(ROLE, [other for other in samples if other is not one]))
        said, listing = model.chances(dict(zip(ROLE.features, one.rows.T, strict=True))) >= 0.5, one.targets == 1
        print(f"{one.web} left out: {(said & ~listing).sum()} of {(~listing).sum()} content pages and "
              f"{(~said & listing).sum()} of {listing.sum()} listings get the wrong role")  # fmt: skip


def evened_out(samples: list[Samples]) -> list[Samples]:
    """A web counts by the root of its weight, or the one with the most crawls would set how every site tags."""
    totals: defaultdict[str, float] = defaultdict(float)
    for one in samples:
        totals[one.web] += one.weights.sum()
    return [one._replace(weights=one.weights / totals[one.web] ** 0.5) for one in samples]


def fit_one(runs: Runs, without: str, name: str, recipe: Recipe) -> dict[str, Any]:
    samples = [run[name] for run in runs if name in run and not {*run[name].web.split("+")} & {*without.split("+")}]
    columns = list(map(OF_CRAWLS[name].features.index, recipe.features))
    samples = [one._replace(rows=one.rows[:, columns]) for one in samples]
    return trees.fit(recipe, evened_out(samples) if name in JUDGES else samples)


def fit_all(runs: Runs, recipes: dict[str, Recipe], without: str = "") -> dict[str, Any]:
    with get_context("fork").Pool() as pool:
        return dict(zip(recipes, pool.starmap(partial(fit_one, runs, without), recipes.items(), 1), strict=True))


def save_all(models: dict[str, Any], runs: Runs, folder: Path) -> None:
    for name, model in models.items():
        trees.save(model, folder / f"{name}.json", sum(len(run[name].targets) for run in runs if name in run))


def fit_without_each(runs: Runs, webs: Sequence[str], folder: Path) -> None:
    single = [web for web in webs if "+" not in web]
    for first, *others in [*(single[n::FOLDS] for n in range(FOLDS)), *([web] for web in webs if "+" in web)]:
        models = fit_all(runs, OF_CRAWLS | {"verdict": LAST_VERDICT}, "+".join([first, *others]))
        save_all(models, runs, folder / first)
        for web in others:
            shutil.copytree(folder / first, folder / web, dirs_exist_ok=True)


def crawl_round(number: int, models: dict[str, Any], share: float, guidance: float) -> Runs:
    tasks = [task for task in training_tasks(number) if random.Random(task["seed"] + "?").random() < share]
    print(f"Round {number}: {len(tasks)} crawls", flush=True)
    return each_run(partial(collect, models, guidance), tasks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--leave-out", type=Path, metavar="FOLDER")
    folder = parser.parse_args().leave_out
    webs = list(dict.fromkeys(task["web"] for task in training_tasks(0)))
    main_text.refit()
    refit_roles([web for web in webs if "+" not in web], bool(folder))
    models = {name: trees.blank(recipe) for name, recipe in OF_CRAWLS.items()}
    for number, (share, guidance) in enumerate(ROUNDS):
        runs = crawl_round(number, models, share, guidance)
        models = fit_all(runs, OF_CRAWLS)
    runs += each_run(partial(mixtures, models), list(training_tasks(len(ROUNDS))))
    save_all(models | fit_all(runs, {"verdict": LAST_VERDICT}), runs, SHIPPED)
    cache_path("samples").write_bytes(pickle.dumps(runs))  # For trying other recipes.
    if folder:
        fit_without_each(runs, webs, folder)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
