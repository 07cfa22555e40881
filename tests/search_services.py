"""Small fakes of the search services. The wiki's replies have the shapes that MediaWiki 1.39 gives."""

import gzip
import json
from urllib.parse import parse_qsl, urlsplit

from tests.sites import Answer

LAGGED = Answer(
    json.dumps({"error": {"code": "maxlag", "info": "Waiting for a database server: 9 seconds lagged."}}),
    headers={"MediaWiki-API-Error": "maxlag", "Retry-After": 0},
)


def parameters(path):
    return dict(parse_qsl(urlsplit(path).query))


def as_json(value):
    return Answer(gzip.compress(json.dumps(value).encode()), headers={"Content-Encoding": "gzip"})


def article(title, url, extract="", links=(), **more):
    return {"title": title, "fullurl": url, "extract": extract, "links": list(links), **more}


class Wiki:
    """Every article matches every search. Results and links come `batch` at a time."""

    def __init__(self, articles, batch=3):
        self.articles, self.batch = dict(enumerate(articles, 1)), batch

    def __call__(self, request):
        asked = parameters(request.path)
        if asked.get("list") == "search":
            results = [
                {"ns": 0, "title": entry["title"], "pageid": key, "snippet": "<span class='searchmatch'>a</span>&amp;b"}
                for key, entry in self.articles.items()
            ]
            return self._batch(asked, "sroffset", results, lambda some: {"search": some})
        ids = sorted(map(int, asked["pageids"].split("|")))
        if asked["prop"] != "extlinks":
            pages = [{"pageid": key, **{k: v for k, v in self.articles[key].items() if k != "links"}} for key in ids]
            return as_json({"batchcomplete": True, "query": {"pages": pages}})

        def with_links(some):
            return {"pages": [{"pageid": k, "extlinks": [{"url": u} for key, u in some if key == k]} for k in ids]}

        return self._batch(
            asked, "elcontinue", [(k, url) for k in ids for url in self.articles[k]["links"]], with_links
        )

    def _batch(self, asked, marker, entries, query):
        start = int(asked.get(marker, 0))
        end = start + self.batch
        more = {"continue": {marker: end, "continue": "-||"}} if end < len(entries) else {"batchcomplete": True}
        return as_json({**more, "query": query(entries[start:end])})


def searxng(*pages):
    """Each argument lists the URLs of one page of results."""

    def answer(request):
        number = int(parameters(request.path)["pageno"])
        urls = pages[number - 1] if number <= len(pages) else []
        return as_json({"results": [{"url": url, "title": "Birds", "content": "On birds"} for url in urls]})

    return answer
