"""The README.md of a data set, as the Hugging Face Hub reads it.

It is built from counts and named choices alone. Seeds, patterns and the state's address may hold secrets.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from focuscrawl import __version__
from focuscrawl.collection.selection import Selection
from focuscrawl.config.arguments import STORED_DEFAULTS
from focuscrawl.core.cells import counted
from focuscrawl.output.corpus import NOT_STATED, Corpus, commonest, sampled_precision
from focuscrawl.output.masking import EMAIL, PHONE
from focuscrawl.store import Store
from focuscrawl.web.conversion import escaped

_TOP = 20
_FOLDERS = re.compile(r"^(?:[/~]|\.\.?/|seeds/)(?:.*/)?")  # Before a topic that was typed as a path.
_HUB_LICENCE = re.compile(r"cc0-1\.0|cc-by[a-z-]*-4\.0|mit|gfdl|apache-2\.0")


def data_card(
    store: Store,
    selection: Selection,
    kept: Corpus,
    left_out: Corpus,
    masked: Counter[str] | None,
    shards: str,
    chunks: int,
) -> str:
    """`left_out` counts the reserved pages, and `masked` is None if nothing was looked for."""
    topic = _printable(_FOLDERS.sub("", store.topic.rstrip("/")))
    days = sorted(kept.days_fetched)
    when = "" if not days else f", fetched from {days[0]} to {days[-1]}" if days[1:] else f", fetched on {days[0]}"
    rows = f"a part of a page's main text, of at most {counted(chunks, 'word')}" if chunks else "a page's main text"
    blocks = [
        _front_matter(topic, kept, shards),
        f"# Web pages about {escaped(topic)}",
        f"{counted(kept.pages, 'page')} with {counted(kept.words, 'word')} from {counted(len(kept.hosts), 'host')}"
        f"{when}. Each row is {rows}.",
        "## Method",
        _method(store, selection),
        "## Precision",
        _precision(store),
        "## What was left out",
        "\n".join(f"- {line}" for line in _omissions(store, selection, kept, left_out, masked)),
        "## Licences",
        "Each text belongs to its author. These are the licences that the pages declare, and nobody has checked them. "
        "A page that states none gives no permission.",
        _table("Licence", commonest(kept.licences, _TOP)),
        "## Languages",
        _table("Language", commonest(kept.languages, _TOP)),
        "## Years of publication",
        _table("Year", kept.by_year()),
        "## Hosts",
        _table("Host", commonest(kept.hosts, _TOP)),
    ]
    return "\n\n".join(blocks) + "\n"


def _front_matter(topic: str, kept: Corpus, shards: str) -> str:
    """JSON values are valid YAML, and their quotes keep Norwegian's `no` from meaning false."""
    only = next(iter(kept.licences), NOT_STATED) if len(kept.licences) < 2 else ""
    values = {
        "pretty_name": f"Web pages about {topic}",
        "language": [code for code, _ in kept.languages.most_common() if re.fullmatch("[a-z]{2,3}", code)],
        "license": only if _HUB_LICENCE.fullmatch(only) else "unknown" if only == NOT_STATED else "other",
        "tags": ["focuscrawl"],
        "configs": [{"config_name": "default", "data_files": [{"split": "train", "path": shards}]}],
    }
    lines = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in values.items())
    return "---\n" + lines.replace("<", "\\u003c") + "---"


def _method(store: Store, selection: Selection) -> str:
    strategy = store.get("choices", {}).get("strategy", STORED_DEFAULTS["strategy"])
    # A strategy of the user's own is named by where its code is.
    named = f"the strategy `{strategy}`" if re.fullmatch(r"[\w-]+", strategy) else "a strategy of its user's own"
    kept = (
        "All are here, and `on_topic` gives the verdict."
        if selection.off_topic_too
        else "Those with a score of 0.5 or more were kept."
    )
    labels = store.verdicts.count_labels()
    overruled = f" The collector labelled {counted(labels, 'page')}, and a label beats the score." if labels else ""
    return (
        f"Collected with focuscrawl {__version__} and {named}. A classifier scored "
        f"{counted(store.pages.count(), 'page')} for the topic. {kept}{overruled}"
    )


def _precision(store: Store) -> str:
    if not (measured := sampled_precision(store)):
        return "Not measured."
    return f"{measured[0]} of a random sample of the whole collection was on topic ({measured[1]})."


def _omissions(
    store: Store, selection: Selection, kept: Corpus, left_out: Corpus, masked: Counter[str] | None
) -> Iterator[str]:
    collected = store.pages.count_collected()
    if not selection.off_topic_too:
        others = store.pages.count() - collected
        yield f"{counted(others, 'stored page')} outside the collection: off topic, listings, `noindex` or gone."
    if filters := selection.described():
        number = counted(max(0, collected - kept.pages - left_out.pages), "page")
        yield f"{'Pages' if selection.off_topic_too else number} that did not meet these filters: {_inert(filters)}."
    if kept.reserved:
        yield (
            f"Reserved pages were **not** left out: the owners of {counted(kept.reserved, 'page')} here refuse "
            "training or mining. See the column `restrictions`."
        )
    else:
        signs = ", ".join(f"{_inert(name)} {count:,}" for name, count in commonest(left_out.restrictions, _TOP))
        yield f"{counted(left_out.pages, 'page')} reserved against training or mining{signs and f' ({signs})'}."
    if masked is None:
        yield "E-mail addresses and telephone numbers were **not** masked."
    else:
        yield (
            f"E-mail addresses ({masked[EMAIL]:,}) and telephone numbers ({masked[PHONE]:,}), which now read "
            f"`{EMAIL}` and `{PHONE}`. They were found by their form, so some may remain. Names are not masked."
        )


def _table(title: str, rows: Iterable[tuple[str, int]]) -> str:
    return "\n".join([f"| {title} | Pages |", "|---|---:|", *(f"| {_inert(name)} | {n:,} |" for name, n in rows)])


def _inert(text: str) -> str:
    return escaped(_printable(text)[:300])


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
