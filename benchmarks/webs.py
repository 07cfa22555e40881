"""The stored webs in ../shared, parsed once and cached, and the tasks set on them."""

import json
import pickle
import re
import sys
import tempfile
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

from focuscrawl.core.records import Document, Link, Relation, Role
from focuscrawl.web.html.page import read_html
from focuscrawl.web.locating.listing_urls import listing_url
from focuscrawl.web.locating.urls import host_of, normalise, origin_of, path_of, url_id
from focuscrawl.web.reading import read_document
from focuscrawl.web.sitemaps import read_listing

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
OWN_TASKS = ROOT / "benchmarks" / "tasks"
ARTICLE = "@article"
FEED_ENTRIES, SUMMARY_CHARS = 15, 300

Task = dict[str, Any]


@dataclass(frozen=True)
class Web:
    home: str
    documents: dict[str, Document]
    labels: dict[str, set[str]]
    lists: dict[str, list[Link]] = field(default_factory=dict)  # Sitemaps, feeds and the like.
    named_sitemaps: dict[str, list[str]] = field(default_factory=dict)  # By host, from its robots.txt.
    search: Any = None  # What would answer a search, in a web of one host.
    answers_searches: bool = False
    hidden_sections: frozenset[str] = frozenset()

    def wanted(self, task: Task) -> set[str]:
        return {url for url, labels in self.labels.items() if not labels.isdisjoint(task["labels"])}

    def without_sections(self, names: list[str]) -> "Web":
        """As if the site had never had these tags or categories."""
        return replace(self, hidden_sections=frozenset(map(plain_slug, names)))

    def with_lists(self, name: str, named_in_robots: bool = False) -> "Web":
        """As if each host had a sitemap.xml, an llms.txt or a feed of its latest articles."""
        by_origin = defaultdict(list)
        for url, labels in sorted(self.labels.items()):
            if labels - {ARTICLE} or ARTICLE in labels:
                by_origin[origin_of(url)].append(self.documents[url])
        lists, named = dict(self.lists), dict(self.named_sitemaps)
        for origin, pages in by_origin.items():
            if name == "feed":
                links = [Link(d.url, d.title, d.text[:SUMMARY_CHARS], "feed") for d in pages[-FEED_ENTRIES:]]
            else:
                links = [Link(d.url, d.title * (name == "llms.txt"), place="sitemap") for d in pages]
            lists.setdefault(f"{origin}/{name}", links)
            if named_in_robots:
                named[host_of(origin + "/")] = [f"{origin}/{name}"]
        return replace(self, lists=lists, named_sitemaps=named)

    def fetch(self, url: str) -> Document | list[Link] | None:
        if url in self.lists:
            return self.lists[url]
        if self.answers_searches and (results := self.search.answer(path_of(url))):
            return read_html(url, live(results).encode(), "text/html; charset=utf-8", role=Role.LISTING)
        if (document := self.documents.get(url)) is None or not self._stays(url):
            return None
        if self.hidden_sections:
            links = tuple(_without(link, self._kept(link.sections)) for link in document.links if self._stays(link.url))
            document = document._replace(sections=self._kept(document.sections), links=links)
        if (feed := f"{origin_of(url)}/feed") in self.lists:
            declared = Link(feed, place="link head", hint="feed", relation=Relation.FEED.value)
            document = document._replace(links=(declared, *document.links))
        return document._replace(search=self.home + "?s={searchTerms}") if self.answers_searches else document

    def _kept(self, sections: tuple[str, ...]) -> tuple[str, ...]:
        return sections and tuple(name for name in sections if plain_slug(name) not in self.hidden_sections)

    def _stays(self, url: str) -> bool:
        return not self.hidden_sections or self._kept(listing_url(url).slugs) == listing_url(url).slugs


def _without(link: Link, sections: tuple[str, ...]) -> Link:
    """A teaser names its post's sections too."""
    if sections == link.sections:
        return link
    context = link.context
    for name in sorted(set(link.sections) - set(sections)):
        context = "".join(context.rsplit(name, 1))
    return link._replace(context=context, sections=sections)


@cache
def plain_slug(name: str) -> str:
    decomposed = unicodedata.normalize("NFD", name.lower().replace("\u0131", "i"))
    return re.sub("[\u0300-\u036f]", "", decomposed).replace(" ", "-")


def live(text: str) -> str:
    return re.sub(r"http://\{(\d+)\}", lambda m: f"http://127.0.{int(m[1]) // 250}.{int(m[1]) % 250 + 1}", text)


def records(name: str) -> list[dict[str, Any]]:
    from replay import read

    found: list[dict[str, Any]] = read(name)
    return found


@cache
def cache_path(name: str) -> Path:
    """A scratch file whose name changes with the code that reads pages."""
    models = (ROOT / f"focuscrawl/core/{name}.json" for name in ("role", "main_text"))
    sources = [*(ROOT / "focuscrawl/web").rglob("*.py"), *models]
    stamp = blake2b(b"".join(path.read_bytes() for path in sorted(sources)), digest_size=6).hexdigest()
    folder = Path(tempfile.gettempdir(), "focuscrawl-benchmarks")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / f"{name}-{stamp}.pickle"


def parse_web(name: str) -> Path:
    if not (path := cache_path(name)).exists():
        path.write_bytes(pickle.dumps(_parsed(records(name))))
    return path


def parts_of(name: str) -> list[str]:
    """The stored webs that a web is made of."""
    return re.sub("-live$", "-bare", name).split("+")


def load_web(name: str) -> Web:
    webs: list[Web] = [pickle.loads(parse_web(part).read_bytes()) for part in parts_of(name)]
    if name.endswith("-live"):
        has_box = any(document.search for document in list(webs[0].documents.values())[:5])
        return replace(webs[0].with_lists("sitemap.xml", named_in_robots=True), answers_searches=has_box)
    return _joined(webs) if len(webs) > 1 else webs[0]


def _parsed(stored: list[dict[str, Any]]) -> Web:
    from site_services import Search

    pages = {normalise(live(record["url"])) or "": record for record in stored}
    spelt, web = {url_id(url): url for url in pages}, Web(next(iter(pages)), {}, {}, search=Search(stored))
    for url, page in pages.items():
        body = live(page["body"])
        if url.endswith("/robots.txt"):
            web.named_sitemaps[host_of(url)] = re.findall(r"(?im)^sitemap: *(\S+)", body)
        elif "html" not in page["type"]:
            web.lists[url] = [entry.link for entry in read_listing(url, body.encode())]
        else:
            document = read_document(url, body.encode(), page["type"])
            links = tuple(link._replace(url=spelt.get(url_id(link.url), link.url)) for link in document.links)
            web.documents[url], web.labels[url] = document._replace(links=links), set(page["labels"])
    return web


def _joined(webs: list[Web]) -> Web:
    """Webs of one host each, on hosts of their own behind one page of links."""
    home = webs[0].home
    origins = [live(f"http://{{{number}}}") for number in range(1, len(webs) + 1)]
    links = tuple(Link(origin + "/", f"Site {number}") for number, origin in enumerate(origins, 1))
    joined = Web(home, {home: Document(home, title="Sites", links=links, role=Role.LISTING.value)}, {home: set()})
    for origin, web in zip(origins, webs, strict=True):
        for url, document in web.documents.items():
            moved, links = origin + path_of(url), tuple(x._replace(url=origin + path_of(x.url)) for x in document.links)
            search = document.search.replace(origin_of(home), origin)
            joined.documents[moved] = document._replace(url=moved, links=links, search=search)
            joined.labels[moved] = web.labels[url]
    return joined


def load_tasks(name: str) -> list[Task]:
    """`name` is that of a task file, here or in ../shared, or a path."""
    paths = (OWN_TASKS / f"{name}.json", SHARED / "webs" / f"{name}.json")
    tasks: list[Task] = json.loads(next(filter(Path.is_file, paths), Path(name)).read_text())
    return tasks


sys.path.append(str(SHARED))
