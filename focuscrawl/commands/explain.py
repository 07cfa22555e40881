import argparse
import os
from pathlib import Path

from focuscrawl.cli import TopicCommand, warn
from focuscrawl.core.cells import one_line
from focuscrawl.core.errors import FocusError, program


class Command(TopicCommand):
    """Say why a URL was or was not fetched, or how a file would be judged"""

    operands = "URL|FILE"

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.config.options import read_options
        from focuscrawl.output.explain import Explainer
        from focuscrawl.store import Store
        from focuscrawl.topics.topic import load_topic
        from focuscrawl.topics.userfiles import as_url
        from focuscrawl.web.locating.urls import normalise

        assert self.settings
        if len(operands) != 1:
            raise FocusError(f"name one URL or file, as in: {program()} explain cycling https://example.org/page")
        is_file = os.path.isfile(operands[0])
        url = normalise(as_url(operands[0]) or "")
        if not is_file and not url:
            raise FocusError(f"{operands[0]!r} is neither an http(s) URL nor an existing file")
        with Store(topic) if is_file and not opts.state else Store.existing(topic, opts.state) as store:
            crawl = store if store.exists() else None
            explainer = Explainer(load_topic(store.topic, warn), crawl, read_options(self.settings))
            for heading, text in explainer.url(url) if url and not is_file else explainer.file(Path(operands[0])):
                print(f"{heading:15}{one_line(text)}")
