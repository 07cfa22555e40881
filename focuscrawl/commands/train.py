import argparse
from pathlib import Path

from focuscrawl.cli import TopicCommand, warn
from focuscrawl.core.cells import counted, one_line
from focuscrawl.core.errors import FocusError
from focuscrawl.core.records import Document


class Command(TopicCommand):
    """Train a topic's model, and judge its stored pages again"""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        for side in ("on", "off"):
            parser.add_argument(
                f"--{side}-topic",
                metavar="FOLDER",
                action="append",
                default=[],
                help=f"documents that are {side} topic",
            )
        parser.add_argument("--rollback", action="store_true", help="go back to the previous model")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.config.options import read_options
        from focuscrawl.learning.modelfile import PREVIOUS, load_model, roll_back, save_model, share_model
        from focuscrawl.learning.restoring import checkpoint_examples
        from focuscrawl.learning.training import rejudge, train
        from focuscrawl.store import Store
        from focuscrawl.topics.topic import load_topic

        assert self.settings
        subject, options = load_topic(topic, warn), read_options(self.settings)
        if subject.takes_anything:
            raise FocusError("topic=any takes every page, so there is nothing to train")
        on_topic, off_topic = _documents(opts.on_topic), _documents(opts.off_topic)
        with Store.existing(subject.name, opts.state) if opts.state else Store(subject.name) as store:
            crawl = store if store.exists() else None
            if store.topic != subject.name:
                subject = load_topic(store.topic)
            if opts.rollback:
                print(f"Restored the previous model as {roll_back(subject.name)}.")
            else:
                training = train(subject, crawl, on_topic, off_topic, options, warn)
                manifest = training.model.manifest
                print(
                    "Learned from " + ", ".join(f"{n:,} {what}" for what, n in manifest["learned_from"].items()) + "."
                )
                if "folds" in manifest:
                    scores = "Cross-validated precision {precision:.2f}, recall {recall:.2f} "
                    scores += "({folds} folds, {checked_against})."
                    print(scores.format_map(manifest))
                else:
                    print("Precision and recall are unknown: that takes three examples or labels on each side.")
                print(f"Strongest terms: {one_line(', '.join(training.strongest))}")
                print(f"Strongest against: {one_line(', '.join(training.weakest))}")
                path = save_model(subject.name, training.model)
                way_back = "; --rollback restores the one before" if path.with_name(PREVIOUS).exists() else ""
                print(f"Saved {path}{way_back}.")
            if crawl:
                crawl.db.transact(lambda: checkpoint_examples(store, restore=opts.rollback))
                share_model(subject.name, crawl)
                joined, left = rejudge(subject, crawl, load_model(subject.name), on_topic, off_topic, options)
                print(
                    f"Judged the stored pages again: {counted(joined, 'page')} joined the collection, {left:,} left it."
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
