"""Tell the user, once, which words stand for the topic in each language."""

from focuscrawl.core.notices import say
from focuscrawl.crawl.start import OpenedCrawl


class TranslationNotices:
    def __init__(self, crawl: OpenedCrawl) -> None:
        self._store, learner = crawl.store, crawl.learner
        self._sources = {"the topic": learner.context.queries.carried, "what to avoid": learner.judge.avoided.carried}
        self._told: dict[str, list[str]] = crawl.store.get("translations", {})

    def announce(self) -> None:
        for what, carried in self._sources.items():
            for code, words in carried.items():
                if self._told.get(f"{what} {code}") != words:
                    self._told[f"{what} {code}"] = words
                    self._store.put("translations", self._told)
                    found = f"Reading {what} in '{code}' as: {', '.join(words)}."
                    missing = f"No sure word was found for {what} in '{code}'."
                    say(f"{found if words else missing} To give your own, list them under {code} in topic.toml.")
