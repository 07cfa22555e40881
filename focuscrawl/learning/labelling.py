"""Choose pages to label, read and write label sheets, and estimate precision from a sample."""

import csv
import io
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from focuscrawl.config.options import Options
from focuscrawl.core.atomic import replacing
from focuscrawl.core.cells import counted, csv_cell
from focuscrawl.core.errors import FocusError, Warn
from focuscrawl.core.records import Document, Role
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.topics.tables import ANSWERS, LABEL_HEADERS, plain_word, read_table
from focuscrawl.topics.topic import load_topic
from focuscrawl.topics.userfiles import as_url, read_bytes, rows_of, text_of
from focuscrawl.web.locating.urls import normalise, url_id
from focuscrawl.web.reading import MAX_LOCAL_BYTES

_SAMPLE = "sample"


class UnclearLabel(FocusError):
    pass


class Answer(NamedTuple):
    line: int
    url: str
    on_topic: bool
    sampled: bool


class Labelled(NamedTuple):
    document: Document
    on_topic: bool
    page: int = 0  # The id of the stored page, for a row that has only a URL.


def doubtful(store: Store, count: int) -> list[StoredPage]:
    return sorted(store.pages.among(store.verdicts.most_doubtful(count)), key=lambda page: abs(page.score - 0.5))


def random_sample(store: Store, count: int) -> list[StoredPage]:
    """From the whole export, labelled pages included, or the estimate would describe something else."""
    ids = store.pages.collected_ids()
    pages = store.pages.among(random.sample(ids, min(count, len(ids))))
    return random.sample(pages, len(pages))


def page_at(store: Store, url: str) -> StoredPage | None:
    """The page that a URL or any of its aliases names."""
    normal = normalise(as_url(url) or "")
    stored = store.urls.final(url_id(normal)) if normal else None
    return store.pages.get(stored.record.id) if stored else None


def put_back(store: Store, page: StoredPage) -> None:
    """Undo a label that was given since `page` was read."""

    def undo() -> None:
        store.verdicts.unlabel(
            page.record.id, store.verdicts.own_score(page.record.id) or page.score, bool(page.withheld)
        )
        if page.label is not None:
            store.verdicts.label(page.record.id, bool(page.label), bool(page.example))

    store.db.transact(undo)


def clear_labels(store: Store, pages: Sequence[StoredPage], options: Options) -> None:
    """Each page gets back the verdict that it had. One that never had any, such as an example, is judged now."""
    scores = {page.record.id: store.verdicts.own_score(page.record.id) for page in pages}
    listings = store.get("choices", {}).get("listings")

    def clear() -> None:
        for page in pages:
            withheld = page.document.role == Role.LISTING and not listings
            store.verdicts.unlabel(page.record.id, scores[page.record.id], withheld)
        if store.verdicts.listings_are_wanted():
            store.pages.admit_listings()

    if unjudged := [page._replace(label=None, example=0) for page in pages if not scores[page.record.id]]:
        from focuscrawl.learning.restoring import recalled, stored_training_page

        learner = recalled(load_topic(store.topic), store, options)
        fresh = learner.judge.scores([stored_training_page(learner, page) for page in unjudged])
        scores.update(zip((page.record.id for page in unjudged), map(float, fresh), strict=True))
    store.db.transact(clear)


def precision_interval(hits: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    from scipy.stats import binomtest

    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return float(low), float(high)


def write_sheet(store: Store, path: Path, pages: Sequence[StoredPage], sampled: bool) -> None:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise FocusError(f"a sheet is written as CSV; name it {path.with_suffix('.csv')}")
    if path.is_file() and _has_unread_answers(store, path):
        raise FocusError(f"{path} holds answers that are not stored yet; give it to this command, or delete it")
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["label", "url", "title", "score", "opening", "chosen"])
    for page in pages:
        opening = " ".join(page.reading.text[:300].split())
        row = [
            "",
            page.record.url,
            page.reading.title,
            round(page.score, 2),
            opening,
            _SAMPLE if sampled else "doubtful",
        ]
        writer.writerow(map(csv_cell, row))
    with replacing(path) as file:
        file.write(text.getvalue().encode("utf-8-sig"))  # Spreadsheets need the BOM to read it as UTF-8.


def _has_unread_answers(store: Store, path: Path) -> bool:
    try:
        pages = [page_at(store, answer.url) for answer in read_sheet(path)]
    except UnclearLabel:
        return True
    except FocusError:
        return False
    return any(page and page.label is None for page in pages)


def read_sheet(path: Path) -> list[Answer]:
    """Rows with an empty label are skipped. An unclear label stops the whole sheet, so that none is guessed."""
    answers, column = [], None
    for line, cells in rows_of(text_of(read_bytes(path), str(path))):
        words = list(map(plain_word, cells))
        url = next((url for cell in cells if "://" in cell and (url := as_url(cell))), None)
        if url is None:
            column = next((words.index(name) for name in LABEL_HEADERS if name in words), column)
            continue
        if column is None and len(cells) != 2:
            raise FocusError(f"{path} needs a column headed 'label', with yes or no beside each URL")
        position = int("://" in cells[0]) if column is None else column
        if word := "".join(words[position : position + 1]):
            if word not in ANSWERS:
                raise UnclearLabel(f"{path}, line {line}: {cells[position][:40]!r} is no label; write yes or no")
            answers.append(Answer(line, url, ANSWERS[word], _SAMPLE in words))
    if not answers:
        raise FocusError(f"{path} has no labelled row; write yes or no in its 'label' column")
    return answers


def read_labelled(path: Path, store: Store | None, warn: Warn) -> list[Labelled]:
    """A row that has only a URL stands for that page of the stored crawl."""
    rows, labelled, unknown = read_table(read_bytes(path, MAX_LOCAL_BYTES), str(path)), [], []
    for line, document, on_topic in rows:
        if on_topic is None:
            continue
        if document.text:
            labelled.append(Labelled(document, on_topic))
        elif store and (page := page_at(store, document.url)):
            labelled.append(Labelled(page.own_document, on_topic, page.record.id))
        else:
            unknown.append(line)
    if not labelled and not unknown:
        raise FocusError(f"{path} needs a column headed 'label', with yes or no in it")
    if blank := len(rows) - len(labelled) - len(unknown):
        warn(f"{path}: skipped {counted(blank, 'row')} with no label")
    if unknown:
        problem = f"{path}: the crawl has not fetched {counted(len(unknown), 'URL')}, the first in line {unknown[0]}"
        if not labelled:
            raise FocusError(f"{problem}; crawl with -a seeds={path} first")
        warn(f"{problem}; to use them, crawl with -a seeds={path} and train again")
    return labelled
