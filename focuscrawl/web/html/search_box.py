"""Find how a site can be searched: a GET form with one box for words, or an OpenSearch description."""

import re
from urllib.parse import quote_plus, urlencode

from selectolax.lexbor import LexborHTMLParser, LexborNode

from focuscrawl.web.html.tree import Tree
from focuscrawl.web.locating.urls import host_of, normalise, resolve

WORDS = "{searchTerms}"
_USUAL_NAMES = ("s", "q", "query", "search", "keywords", "keyword", "searchword", "search_query", "keys", "term")
_SEARCH = re.compile(r"search|such|recherch|busc|busqued|cerca|zoek|s[oø]k|cari", re.I)
_NO_SEARCH = re.compile(r"log[io]n|sign|subscri|regist|cart|delete|vote|comment|contact|redirect", re.I)
_NOT_TYPED_IN = ("hidden", "submit", "button", "image", "reset", "checkbox", "radio")
_SECRET_FIELD = re.compile(r"token|nonce|csrf|sess|^sid$", re.I)
_MAX_FORMS = 10


def search_template(tree: Tree, url: str, base: str) -> str:
    """The URL of the page's first search form on its own host, with WORDS in it; '' if there is none."""
    for form in tree.css("form")[:_MAX_FORMS]:
        action = form.attributes.get("action") or ""
        target = resolve(action, base) if action else url
        if (form.attributes.get("method") or "get").lower() != "get" or not (target and _is_own(target, url)):
            continue
        fields = [field for field in form.css("input, textarea") if field.attributes.get("name")]
        boxes = [field for field in fields if _type_of(field) not in _NOT_TYPED_IN]
        if len(boxes) == 1 and _is_search(form, boxes[0]):
            hidden = [
                (name, field.attributes.get("value") or "")
                for field in fields
                if _type_of(field) == "hidden" and not _SECRET_FIELD.search(name := field.attributes["name"] or "")
            ]
            if not _NO_SEARCH.search(f"{action} {hidden}"):
                query = urlencode([*hidden, (boxes[0].attributes["name"] or "", "")])
                return f"{re.split('[?#]', target)[0]}?{query}{WORDS}"
    return ""


def opensearch_template(body: bytes, url: str) -> str:
    """The URL for pages of results that an OpenSearch description gives; '' for any other body."""
    if b"OpenSearchDescription" not in body[:2000]:
        return ""
    for node in LexborHTMLParser(body[:100_000]).css("url[type='text/html'][template]"):
        template = re.sub(r"\{[\w:]+\?\}", "", node.attributes["template"] or "")
        template = re.sub(r"\{start(?:Page|Index)\}", "1", template).replace("{inputEncoding}", "UTF-8")
        is_get = (node.attributes.get("method") or "get").lower() == "get"
        if is_get and template.count("{") == template.count(WORDS) == 1 and _is_own(search_url(template, "a"), url):
            return template
    return ""


def search_url(template: str, words: str) -> str:
    return normalise(template.replace(WORDS, quote_plus(words))) or ""


def _is_own(target: str, url: str) -> bool:
    """A box may send its words to another company's search engine."""
    normal = normalise(target)
    return normal is not None and host_of(normal).removeprefix("www.") == host_of(url).removeprefix("www.")


def _type_of(field: LexborNode) -> str:
    return (field.attributes.get("type") or ("text" if field.tag == "input" else "textarea")).lower()


def _is_search(form: LexborNode, box: LexborNode) -> bool:
    marks = " ".join(form.attributes.get(name) or "" for name in ("role", "id", "class", "action"))
    named = (box.attributes["name"] or "").lower() in _USUAL_NAMES or _SEARCH.search(marks)
    return _type_of(box) == "search" or (_type_of(box) == "text" and bool(named))
