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
        side.add_argument("--clear", action="store_true", help="take the URL's label back")
        side.add_argument("--list", action="store_true", help="show the labels")
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--count", type=positive, default=20, help="how many doubtful pages (default 20)")
        choice.add_argument("--sample", type=positive, metavar="N", help="label a random sample, to estimate precision")
        parser.add_argument("-O", dest="sheet", metavar="FILE.csv", help="write the pages to a sheet instead of asking")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.config.options import read_options
        from focuscrawl.learning import labelling
        from focuscrawl.store import Store

        with Store.existing(topic, opts.state) as store:
            if opts.list:
                return _list(store, operands)
            if opts.clear:
                pages = [page for page in _pages_at(store, operands) if page.label is not None]
                labelling.clear_labels(store, pages, read_options(self.settings))
                return print(f"Cleared {counted(len(pages), 'label')}. `{program()} train` judges the pages again.")
            if opts.label is not None:
                for page in (pages := _pages_at(store, operands)):
                    store.verdicts.label(page.record.id, opts.label)
                labels = [(opts.label, False)] * len(pages)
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
            if sample := [label for label, sampled in labels if sampled]:
                store.put("precision", {"on_topic": sum(sample), "sampled": len(sample), "time": store.db.now()})
        on_topic = sum(label for label, _ in labels)
        print(f"Labelled {on_topic} on topic and {len(labels) - on_topic} off. `{program()} train` judges the rest.")
        if sample:
            low, high = labelling.precision_interval(sum(sample), len(sample))
            share = sum(sample) / len(sample)
            print(
                f"The export's precision was {share:.0%} "
                f"(95% confidence interval {low:.0%} to {high:.0%}, n={len(sample)})."
            )


def _list(store: "Store", operands: list[str]) -> None:
    if operands:
        raise FocusError("--list takes no URL")
    lines = [
        f"{'example' if example else 'on topic' if label else 'off topic':9}  {one_line(url)}  {one_line(title, 80)}"
        for label, example, url, title in store.verdicts.labelled()
    ]
    print("\n".join(lines) or "No page has a label.")


def _pages_at(store: "Store", urls: list[str]) -> list["StoredPage"]:
    from focuscrawl.learning.labelling import page_at

    if not urls:
        raise FocusError("name the URL of a page")
    pages = []
    for url in urls:
        if (page := page_at(store, url)) is None:
            raise FocusError(f"{url} is no stored page; `{program()} explain` says why, and -a examples= fetches it")
        pages.append(page)
    return pages


def _label_from_sheet(store: "Store", path: Path) -> Labels:
    from focuscrawl.learning.labelling import page_at, read_sheet

    labels = []
    for line, url, on_topic, sampled in read_sheet(path):
        if page := page_at(store, url):
            store.verdicts.label(page.record.id, on_topic)
            labels.append((on_topic, sampled))
        else:
            warn(f"{path}, line {line}: {url} is no stored page")
    return labels


def _ask(store: "Store", pages: list["StoredPage"], sampled: bool) -> Labels:
    """Each answer is stored at once, so stopping loses none."""
    from focuscrawl.learning.labelling import put_back

    answers: list[str] = []
    while len(answers) < len(pages):
        key = _answer_for(pages[len(answers)], f"{len(answers) + 1}/{len(pages)}", sampled)
        print(key)
        if key == "q":
            break
        if key != "u":
            if key != "s":
                store.verdicts.label(pages[len(answers)].record.id, key == "y")
            answers.append(key)
        elif answers and answers.pop() != "s":
            put_back(store, pages[len(answers)])
    return [(key == "y", sampled) for key in answers if key != "s"]


def _answer_for(page: "StoredPage", position: str, sampled: bool) -> str:
    title = one_line(page.reading.title or page.record.anchor, 100)
    score = "" if sampled else f"  (score {page.score:.2f})"  # It would sway a sample's answers.
    print(f"\n[{position}] {title}{score}\n{page.record.url}")
    print(one_line(" ".join(page.reading.text[:1000].removeprefix(page.reading.title).split()), 400))
    print("On topic? [y]es [n]o [s]kip [u]ndo [q]uit ", end="", flush=True)
    while (key := _read_key()) not in ("y", "n", "s", "u", "q"):
        pass
    return key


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
