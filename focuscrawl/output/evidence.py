"""Put the terms of a fitted model's sum into words."""

import re
from collections import defaultdict

from focuscrawl.core.fitted import Features, FittedModel

# The first pattern that a feature's name matches gives its wording.
_WORDING = {
    "bias": "starting point",
    "guess.*": "the first guess",
    "(mean|best)_guess|crawl_.*|words_in_.*|examples|labels|(any_source|wording)_.*": "the crawl so far",
    "label_bias": "your labels",
    "model.*": "your trained model",
    "section_named": "filed under the topic",
    "section_(contains|part|near)": "the names of its sections",
    "section_missed|host_has_section": "the site's section for the topic",
    "section_examples.*": "how your examples are filed",
    "section_yield": "its sections' other pages",
    ".*_counter_examples": "your off-topic examples",
    "(terms|meaning)_examples.*|.*_(of|in)_examples": "likeness to your examples",
    "(terms|meaning)_(classifier|finds|likeness).*": "the page classifier",
    "classifier": "the link classifier",
    "(meaning|near_words)(_standard)?|title_meaning": "the meaning of its words",
    ".*mentions?|density|(rarest|every|missing)_words?|spread|(key_)?in_(?!sitemap).*": "the topic's words",
    "own_.*": "the words of its anchor or URL",
    "anchor_.*": "its anchor text",
    "url_.*": "the words of its URL",
    "context_.*": "the words around it",
    "sources_.*|inlinks": "the pages that link to it",
    "neighbours|(adjacent|nearby|around|siblings)_.*": "the links beside it",
    "linked": "the pages that it links to",
    "(host|dry)_.*": "its host's yield",
    "(folder|shape|place|series|source)_.*": "the yield of similar links",
    ".*": "the kind of link",
}
_LEAST_SHOWN = 0.05


def wording_of(feature: str) -> str:
    return next(words for pattern, words in _WORDING.items() if re.fullmatch(pattern, feature))


def evidence_of(model: FittedModel, features: Features) -> str:
    """For the first row: the log-odds that each kind of evidence adds, and the chance that they make."""
    sums: defaultdict[str, float] = defaultdict(float)
    for name, value in model.terms(features).items():
        sums[wording_of(name)] += value
    ranked = sorted(sums.items(), key=lambda term: -abs(term[1]))
    shown = ", ".join(f"{words} {value:+.1f}" for words, value in ranked if abs(value) >= _LEAST_SHOWN)
    return f"{shown}: a chance of {model.chances(features)[0]:.2f}"
