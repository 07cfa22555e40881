"""scrapy newtopic: state an interest by ticking search results and keywords."""

import argparse
import re
import shlex
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from focuscrawl.cli import TopicCommand, warn
from focuscrawl.core.cells import counted, one_line
from focuscrawl.core.errors import FocusError, program

if TYPE_CHECKING:
    from focuscrawl.seeding.folder import TopicDraft
    from focuscrawl.seeding.service import SearchHit

_RESULTS = 10
_SUGGESTIONS = 8  # From each source.
_RANGE = re.compile(r"(\d{1,4})(?:-(\d{1,4}))?")


class Command(TopicCommand):
    """Start a topic: search, tick the results and keywords that fit, and write seeds/TOPIC/"""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--words", help="the topic's phrases, split at commas (default its name)")
        parser.add_argument("--language", help="their language, such as en or no (default guessed)")
        parser.add_argument("--pick", metavar="NUMBERS", help="the results that are on topic: 1,3-5 or all or none")
        parser.add_argument("--keywords", metavar="NUMBERS", help="the suggested keywords to take, in the same way")
        parser.add_argument("-y", "--yes", action="store_true", help="ask nothing; take the default answers")
        parser.add_argument("--no-search", action="store_true", help="contact no service; write no URLs")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.seeding.folder import free_folder, write_folder
        from focuscrawl.topics.topic import find_folder

        draft = _first_draft(topic, opts)
        folder = free_folder(topic)
        if shipped := find_folder("seeds", topic):
            warn(f"in this folder, {folder} will replace the shipped topic {shipped.name}")
        ticked = [] if opts.no_search else self._choose_pages(topic, draft, opts)
        self._choose_keywords(draft, ticked, opts)
        write_folder(folder, draft)
        parts = {"word": draft.words, "seed": draft.seeds, "example": draft.examples}
        print(f"Wrote {folder}: {', '.join(counted(len(entries), noun) for noun, entries in parts.items())}.")
        print(f"Next: {program()} crawl topic -a topic={shlex.quote(folder.name)} -O items.jsonl")

    def _choose_pages(self, name: str, draft: "TopicDraft", opts: argparse.Namespace) -> list["SearchHit"]:
        from focuscrawl.config.options import check_contact
        from focuscrawl.seeding.search import Search, names_a_phrase
        from focuscrawl.topics.topic import Topic

        contact = " ".join(self._setting("FOCUS_CONTACT").split())
        check_contact(contact)
        agent = self._setting("USER_AGENT") + (f" (+{contact})" if contact else "")
        topic = Topic(name, {draft.language if opts.language else "": tuple(draft.words)})
        try:
            search = Search(topic, self._setting("FOCUS_SEARCH"), self._setting("FOCUS_SEARCH_URL"), agent, print)
            hits = search.hits(_RESULTS)
        except FocusError as error:
            raise FocusError(f"{error}; or add --no-search, and crawl with -a seeds=") from error
        draft.language = hits[0].language
        for number, hit in enumerate(hits, 1):
            print(f"{number:3}. {one_line(hit.title, 70)}  {hit.url}\n     {one_line(hit.text, 110)}")
        named = [number for number, hit in enumerate(hits) if names_a_phrase(hit, draft.words)]
        chosen = _choose("Which results are on topic?", len(hits), named, opts.pick, opts.yes)
        ticked = [hits[n] for n in (named if chosen is None else chosen)]
        starts = ticked if chosen else hits  # Only the user's own choice rules a result out.
        draft.examples = [hit.url for hit in ticked]
        draft.seeds = [*(hit.url for hit in starts), *search.cited_by(starts)]
        return starts

    def _choose_keywords(self, draft: "TopicDraft", hits: Sequence["SearchHit"], opts: argparse.Namespace) -> None:
        from focuscrawl.focus.text.wordnet import open_wordnet
        from focuscrawl.seeding.keywords import Suggester

        suggester = Suggester(draft.words, draft.language)
        parts = suggester.telling_parts()
        sources = dict.fromkeys(parts, "your words")
        sources |= dict.fromkeys(suggester.from_results(hits, _SUGGESTIONS), "the results")
        if draft.language == "en":
            try:
                wordnet = open_wordnet(self._setting("FOCUS_WORDNET"))
                sources |= dict.fromkeys(suggester.from_wordnet(wordnet, _SUGGESTIONS), "WordNet")
            except FocusError as error:
                warn(str(error))
        if not sources:
            return
        for number, (keyword, source) in enumerate(sources.items(), 1):
            print(f"{number:3}. {one_line(keyword, 40):40}  from {source}")
        default = range(len(parts))
        chosen = _choose("Which keywords mark the topic?", len(sources), default, opts.keywords, opts.yes)
        taken = default if chosen is None else chosen
        for number, keyword in enumerate(sources):
            (draft.words if number in taken else draft.suggestions).append(keyword)

    def _setting(self, name: str) -> str:
        assert self.settings is not None
        return str(self.settings[name] or "")


def _first_draft(name: str, opts: argparse.Namespace) -> "TopicDraft":
    from focuscrawl.seeding.folder import TopicDraft
    from focuscrawl.seeding.questions import guess_language
    from focuscrawl.topics.topic import ANY_TOPIC, slug_of
    from focuscrawl.web.language_tags import language_code

    if opts.state:
        raise FocusError("newtopic writes no crawl, so --state does not apply")
    if slug_of(name) == ANY_TOPIC:
        raise FocusError(f"topic={ANY_TOPIC} means every page; choose another name")
    parts = (" ".join(part.split()) for part in one_line(opts.words or name).split(","))
    words = list(dict.fromkeys(part for part in parts if any(map(str.isalnum, part))))
    if not words or not any(map(str.isalnum, name)) or len(name) > 500:
        raise FocusError(f"the topic needs a short name and at least one word, as in: {program()} newtopic sourdough")
    language = language_code(opts.language) if opts.language else guess_language(" ".join(words))
    if not language:
        raise FocusError(f"{opts.language!r} is no language code; use one such as en, id or no")
    return TopicDraft(words, language)


def _choose(question: str, count: int, default: Sequence[int], given: str | None, quiet: bool) -> list[int] | None:
    """Positions in a numbered list, from an option or else from the user. None means the default."""
    if given is not None:
        return _positions(given, count)
    while not quiet and sys.stdin:
        shown = ",".join(str(position + 1) for position in default) or "none"
        print(f"{question} Numbers such as 1,3-5, or all or none [{shown}]: ", end="", flush=True)
        answer = sys.stdin.buffer.readline().decode(errors="replace").strip()
        if not sys.stdin.isatty():
            print()
        if not answer:
            break
        try:
            return _positions(answer, count)
        except FocusError as error:
            print(one_line(str(error)))
    return None


def _positions(answer: str, count: int) -> list[int]:
    if answer.lower() in ("all", "none"):
        return list(range(count)) if answer.lower() == "all" else []
    positions: set[int] = set()
    for part in answer.replace(",", " ").split():
        match = _RANGE.fullmatch(part)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= count:
            raise FocusError(f"{part[:20]!r} is not a number or a range between 1 and {count}")
        positions.update(range(int(match[1]) - 1, int(match[2] or match[1])))
    return sorted(positions)
