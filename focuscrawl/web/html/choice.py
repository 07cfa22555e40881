"""Choose the blocks that are a page's main text, and remove the others."""

import numpy as np
from selectolax.lexbor import LexborNode

from focuscrawl.core.fitted import Features, fitted
from focuscrawl.core.records import Floats
from focuscrawl.web.html.blocks import Blocks
from focuscrawl.web.html.layout import remove

_NEARLY_ALL = 0.9
_A_FEW_WORDS = 20  # Characters.


def keep_main_blocks(
    blocks: Blocks, declared: LexborNode, is_post: bool, is_thread: bool
) -> tuple[LexborNode, int, int]:
    """The element around the chosen blocks, how much prose they have, and how much text."""
    core = blocks.around(declared)
    if (chosen := _evident_story(blocks, core)) is None:
        features = blocks.features(core, is_post, is_thread)
        chosen = _with_whole_story(blocks, features, _best_set(fitted("main_text").chances(features), blocks.chars))
    _remove_others(blocks, chosen)
    numbers = np.flatnonzero(chosen).tolist() or [0]
    root = numbers[0]
    while blocks.within(root).stop <= numbers[-1] or (root and blocks.nodes[root].tag == "ul"):
        root = blocks.parents[root]
    return blocks.nodes[root], int(blocks.prose @ chosen), int(blocks.chars @ chosen)


def _evident_story(blocks: Blocks, core: int) -> Floats | None:
    """Most posts and wiki pages are one block with its lists and headline, which saves the model's time."""
    inside = blocks.within(core)
    story = blocks.within(core + int(blocks.prose[inside].argmax()))
    headlines = np.flatnonzero(blocks.has_headline[: story.start + 1])
    if blocks.prose[story].sum() < _NEARLY_ALL * blocks.prose.sum() or blocks.prose[story.stop :].sum() > _A_FEW_WORDS:
        return None
    chosen = np.zeros(len(blocks.nodes), bool)
    chosen[min(core, headlines[-1]) if headlines.size else core : story.stop] = True
    return chosen & (blocks.chars > 0)


def _best_set(chances: Floats, lengths: Floats) -> Floats:
    """The likeliest blocks, as many as give the highest expected F1."""
    order, expected = np.argsort(-chances), chances * lengths
    scores = expected[order].cumsum() / (lengths[order].cumsum() + expected.sum())
    return (chances >= chances[order[scores.argmax()]]) & (lengths > 0)


def _with_whole_story(blocks: Blocks, features: Features, chosen: Floats) -> Floats:
    """A lost sentence is worse than a stray one, so the model cannot cut plain text out of the story itself.

    The story runs from the headline to the last chosen block, and has the code and tables of the declared content.
    """
    places, in_core = np.arange(len(chosen)), features["in_core"] > 0
    longest = int((blocks.prose * in_core).argmax())
    chosen = chosen | (places == longest)
    first, last = np.flatnonzero(chosen)[[0, -1]]
    story = (in_core & (blocks.exhibits > 0)) | features["like_longest"]
    if not features["is_thread"]:
        story |= in_core & (places >= first) & (places <= last)
        if (headlines := np.flatnonzero(blocks.has_headline[: longest + 1])).size:
            says_something = in_core | (features["paragraphs"] > 0) | (features["named_lead"] > 0)
            chosen[headlines[-1]] |= in_core[headlines[-1]]
            story |= (places >= headlines[-1]) & (places <= longest) & says_something
        outer = longest
        while outer and in_core[outer := blocks.parents[outer]]:  # A section's own paragraphs, around its subsections.
            story[outer] |= features["paragraphs"][outer] > 0
    is_furniture = (features["named_teaser"] | features["named_person"] | features["named_appeal"]) > 0
    is_plain = (blocks.prose > blocks.chars / 2) & ~is_furniture & ~features["repeated"]
    chosen |= story & is_plain
    filled = np.flatnonzero(blocks.chars)
    chosen[filled[:-1]] |= chosen[filled[1:]] & (is_plain & (features["headings"] > 0))[filled[:-1]]  # Its heading.
    # A list belongs to the paragraphs around it. Lists of links are dealt with later.
    for number in np.flatnonzero(features["is_list"]).tolist():
        chosen[number] |= chosen[blocks.parents[number]] and features["paragraphs"][blocks.parents[number]] > 0
    return chosen


def _remove_others(blocks: Blocks, chosen: Floats) -> None:
    if chosen[blocks.chars > 0].all():
        return
    holding: set[int] = set()
    for number in np.flatnonzero(chosen).tolist():
        node: LexborNode | None = blocks.nodes[number]
        while node is not None and node.mem_id not in holding:
            holding.add(node.mem_id)
            node = node.parent
    for number, block in enumerate(blocks.nodes):
        if block.mem_id not in holding:
            remove([block] if blocks.nodes[blocks.parents[number]].mem_id in holding else ())
        elif blocks.chars[number] and not chosen[number]:
            remove([child for child in block.iter(include_text=True) if child.mem_id not in holding])
