import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from focuscrawl.cli import TopicCommand, warn
from focuscrawl.core.cells import counted, one_line
from focuscrawl.core.errors import FocusError
from focuscrawl.core.records import Document

if TYPE_CHECKING:
    from focuscrawl.learning.labelling import Labelled
    from focuscrawl.learning.training import Training


class Command(TopicCommand):
    """Train a topic's model, and judge its stored pages again"""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add, table = parser.add_argument, "CSV, TSV or JSON lines, with a label and a text or url in each row"
        for side in ("on", "off"):
            add(
                f"--{side}-topic",
                metavar="FOLDER",
                action="append",
                default=[],
                help=f"documents that are {side} topic",
            )
        add("--examples", metavar="FILE", action="append", default=[], help=table)
        add("--test", metavar="FILE", help="measure the model on such a file, without training on it")
        add("--rollback", action="store_true", help="go back to the previous model")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.config.options import read_options
        from focuscrawl.learning.labelling import read_labelled
        from focuscrawl.learning.modelfile import PREVIOUS, load_model, roll_back, save_model, share_model
        from focuscrawl.learning.restoring import checkpoint_examples
        from focuscrawl.learning.training import Documents, rejudge, train
        from focuscrawl.store import Store
        from focuscrawl.topics.topic import load_topic

        assert self.settings
        subject, options = load_topic(topic, warn), read_options(self.settings)
        if subject.takes_anything:
            raise FocusError("topic=any takes every page, so there is nothing to train")
        on_topic, off_topic = _documents(opts.on_topic), _documents(opts.off_topic)
        needs_crawl = opts.state and not (on_topic or opts.examples)
        with (Store.existing if needs_crawl else Store)(subject.name, opts.state) as store:
            crawl = store if store.exists() else None
            if opts.state and not crawl:
                warn(f"no crawl is stored in {store.db.location}, so the model learns from your files alone")
            if store.topic != subject.name:
                subject = load_topic(store.topic)
            examples = [row for name in opts.examples for row in read_labelled(Path(name), crawl, warn)]
            tests = read_labelled(Path(opts.test), crawl, warn) if opts.test else []
            if examples:
                print(f"Read {counted(len(examples), 'labelled row')}.")
            for row in examples:
                if row.page:
                    store.verdicts.label(row.page, row.on_topic)
                else:
                    (on_topic if row.on_topic else off_topic).append(row.document)
            given = Documents(on_topic, off_topic)
            if opts.rollback:
                print(f"Restored the previous model as {roll_back(subject.name)}.")
            else:
                training = train(subject, crawl, given, options, warn)
                _describe(training)
                if tests:
                    _test(training, tests, opts.test)
                path = save_model(subject.name, training.model)
                way_back = "; --rollback restores the one before" if path.with_name(PREVIOUS).exists() else ""
                print(f"Saved {path}{way_back}.")
            if crawl:
                crawl.db.transact(lambda: checkpoint_examples(store, restore=opts.rollback))
                share_model(subject.name, crawl)
                joined, left = rejudge(subject, crawl, load_model(subject.name), given, options)
                print(
                    f"Judged the stored pages again: {counted(joined, 'page')} joined the collection, {left:,} left it."
                )


def _describe(training: "Training") -> None:
    manifest = training.model.manifest
    print("Learned from " + ", ".join(f"{n:,} {what}" for what, n in manifest["learned_from"].items()) + ".")
    if "folds" in manifest:
        scores = "Cross-validated precision {precision:.2f}, recall {recall:.2f} ({folds} folds, {checked_against})."
        print(scores.format_map(manifest))
    else:
        print("Precision and recall are unknown: that takes three examples or labels on each side.")
    print(f"Strongest terms: {one_line(', '.join(training.strongest))}")
    print(f"Strongest against: {one_line(', '.join(training.weakest))}")


def _test(training: "Training", rows: "list[Labelled]", name: str) -> None:
    from focuscrawl.learning.training import page_of, quality

    seen = {sample.page.body.tobytes() for sample in training.samples}
    unseen = [(page, row.on_topic) for row in rows if (page := page_of(row.document)).body.tobytes() not in seen]
    if len(unseen) < len(rows):
        warn(f"the test leaves out {counted(len(rows) - len(unseen), 'text')} of {name} that the model was trained on")
    if unseen:
        pages, truth = zip(*unseen, strict=True)
        figures = quality(truth, training.model.log_odds(pages) >= 0)
        print(
            f"On {counted(len(pages), 'test text')}: "
            + "precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}.".format_map(figures)
        )


def _documents(folders: list[str]) -> list[Document]:
    from focuscrawl.topics.topic import read_examples

    documents = []
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise FocusError(f"{folder} is not a folder")
        if not (found := read_examples(folder, warn)):
            raise FocusError(f"{folder} holds no readable document (HTML, PDF, DOCX, ODT or text)")
        documents += found
    return documents
