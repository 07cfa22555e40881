"""The strategies by name. Each is one ranker in one file, imported only when used."""

from importlib import import_module
from typing import TYPE_CHECKING

from focuscrawl.core.errors import unknown

if TYPE_CHECKING:
    from focuscrawl.focus.ranking.ranker import Ranker

STRATEGIES = {
    "learned": "learned.Learned",
    "bfs": "blind.BreadthFirst",
    "dfs": "blind.DepthFirst",
    "backlink": "backlink.Backlink",
    "pagerank": "pagerank.PageRank",
    "best-first": "best_first.BestFirst",
    "context-graph": "context_graph.ContextGraph",
    "rcg": "rcg.RelevancyContextGraph",
    "autocrawler": "autocrawler.AutoCrawler",
    "tic": "tic.TopicCycles",
    "ontology": "ontology.OntologyGuided",
    "sccg": "sccg.SimilarityConceptGraph",
}


def ranker_class(name: str) -> "type[Ranker]":
    if name not in STRATEGIES:
        raise unknown("strategy", name, STRATEGIES)
    module, _, attribute = STRATEGIES[name].partition(".")
    ranker: type[Ranker] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return ranker
