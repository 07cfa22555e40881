import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from focuscrawl.cli import TopicCommand, positive, warn
from focuscrawl.core.cells import counted, one_line
from focuscrawl.core.errors import FocusError, program

if TYPE_CHECKING:
    from focuscrawl.store import Store
    from focuscrawl.store.pages import StoredPage

Labels = list[tuple[bool, bool]]  # On topic, and whether the page came from a random sample.


class Command(TopicCommand):
    """Correct the judge: label doubtful pages, one URL, or a spreadsheet's rows"""

    operands = "[URL... | FILE.csv]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        side = parser.add_mutually_exclusive_group()
        side.add_argument("--on-topic", dest="label", action="store_const", const=True, help="label the URL")
        side.add_argument("--off-topic", dest="label", action="store_const", const=False, help="label the URL")
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--count", type=positive, default=20, help="how many doubtful pages (default 20)")
        choice.add_argument("--sample", type=positive, metavar="N", help="label a random sample, to estimate precision")
        parser.add_argument("-O", dest="sheet", metavar="FILE.csv", help="write the pages to a sheet instead of asking")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.learning import labelling
        from focuscrawl.store import Store

        with Store.existing(topic, opts.state) as store:
            if opts.label is not None:
                labels = _label_urls(store, operands, opts.label)
            elif operands:
                if len(operands) > 1 or not os.path.isfile(operands[0]):
                    raise FocusError(f"{operands[0]!r} is no file; to label a URL, add --on-topic or --off-topic")
                labels = _label_from_sheet(store, Path(operands[0]))
            else:
                sampled = bool(opts.sample)
                pages = (
                    labelling.random_sample(store, opts.sample) if sampled else labelling.doubtful(store, opts.count)
                )
                if opts.sheet:
                    labelling.write_sheet(store, Path(opts.sheet), pages, sampled)
                    print(
                        f"Wrote {counted(len(pages), 'page')} to {opts.sheet}. "
                        "Put yes or no under 'label', and give it back to this command."
                    )
                    return
                labels = _ask(store, pages, sampled)
        on_topic = sum(label for label, _ in labels)
        print(f"Labelled {on_topic} on topic and {len(labels) - on_topic} off. `{program()} train` judges the rest.")
        if sample := [label for label, sampled in labels if sampled]:
            low, high = labelling.precision_interval(sum(sample), len(sample))
            share = sum(sample) / len(sample)
            print(
                f"The export's precision was {share:.0%} "
                f"(95% confidence interval {low:.0%} to {high:.0%}, n={len(sample)})."
            )


def _label_urls(store: "Store", urls: list[str], on_topic: bool) -> Labels:
    from focuscrawl.learning.labelling import page_at

    if not urls:
        raise FocusError("name the URL to label")
    ids = []
    for url in urls:
        if (page := page_at(store, url)) is None:
            raise FocusError(f"{url} is no stored page; `{program()} explain` says why, and -a examples= fetches it")
        ids.append(page.record.id)
    for identity in ids:
        store.pages.label(identity, on_topic)
    return [(on_topic, False)] * len(ids)


def _label_from_sheet(store: "Store", path: Path) -> Labels:
    from focuscrawl.learning.labelling import page_at, read_sheet

    labels = []
    for line, url, on_topic, sampled in read_sheet(path):
        if page := page_at(store, url):
            store.pages.label(page.record.id, on_topic)
            labels.append((on_topic, sampled))
        else:
            warn(f"{path}, line {line}: {url} is no stored page")
    return labels


def _ask(store: "Store", pages: list["StoredPage"], sampled: bool) -> Labels:
    """Each answer is stored at once, so stopping loses none."""
    labels = []
    for number, page in enumerate(pages, 1):
        title = one_line(page.reading.title or page.record.anchor, 100)
        score = "" if sampled else f"  (score {page.score:.2f})"  # It would sway a sample's answers.
        print(f"\n[{number}/{len(pages)}] {title}{score}\n{page.record.url}")
        print(one_line(" ".join(page.reading.text[:1000].removeprefix(page.reading.title).split()), 400))
        print("On topic? [y]es [n]o [s]kip [q]uit ", end="", flush=True)
        while (key := _read_key()) not in ("y", "n", "s", "q"):
            pass
        print(key)
        if key == "q":
            break
        if key != "s":
            store.pages.label(page.record.id, key == "y")
            labels.append((key == "y", sampled))
    return labels


def _read_key() -> str:
    if not sys.stdin.isatty():
        line = sys.stdin.readline()
        return line.strip()[:1].lower() if line else "q"
    import termios
    import tty

    saved = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        key = os.read(sys.stdin.fileno(), 1).decode(errors="replace").lower()
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, saved)
    return "q" if key in ("", "\x04") else key
