"""Which words of a page's main text now link to something else."""

import re
from urllib.parse import parse_qsl

from focuscrawl.web.html.links import link_resolver, squeeze
from focuscrawl.web.html.markup import parse
from focuscrawl.web.html.roles import markers_of

_WANDERS = re.compile(r"\W*(?:next|prev|previous|older|newer|random|related|advert\w*|sponsor\w*)\b", re.I)
# Cache busters, signatures and counters, by their names or by values too long for anyone to have chosen.
_PASSING_NAME = re.compile(r"_|v|ver|t|ts|time\w*|cb|r|rand\w*|oldid|expires|.*(?:token|nonce|sig\w*)|x-amz-.*", re.I)
_PASSING_VALUE = re.compile(r"(?=.*\d)[\w=+/-]{10,}")

Body = tuple[bytes, str]  # With its content type.


def relinked(url: str, old: Body, new: Body) -> str:
    """A few words on the first such link, or ''."""
    before = _references(url, *old)
    for words, targets in _references(url, *new).items():
        known = before.get(words, targets)
        if moved := [target for key, target in targets.items() if key not in known]:
            return f'"{words[:100]}" now links to {moved[0]}'
    return ""


def _references(url: str, body: bytes, content_type: str) -> dict[str, dict[str, str]]:
    """The targets of each link text, by the part of their URL that lasts."""
    markup = parse(body, content_type)
    content, _ = markup.content(markers_of(markup.tree, url).thread)
    target_of = link_resolver(url, markup.encoding)
    found: dict[str, dict[str, str]] = {}
    for link in content.css("a[href]:not([rel~=sponsored], [rel~=next], [rel~=prev])") if content else ():
        words, target = squeeze(link.text()), target_of(link.attributes["href"] or "")
        if words and target and not _WANDERS.match(words):
            found.setdefault(words, {})[_lasting(target)] = target
    return found


def _lasting(url: str) -> str:
    address, _, query = url.partition("://")[2].partition("?")
    pairs = parse_qsl(query)
    return f"{address} {[(k, v) for k, v in pairs if not (_PASSING_NAME.fullmatch(k) or _PASSING_VALUE.fullmatch(v))]}"
