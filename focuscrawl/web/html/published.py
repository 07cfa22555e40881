"""The day on which a page says that it was published, and not that of an update, a neighbour or a member's profile."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from selectolax.lexbor import LexborNode

from focuscrawl.web.dates import days_in, iso_date
from focuscrawl.web.html.surroundings import Surroundings, ancestors, label_of
from focuscrawl.web.locales import folded
from focuscrawl.web.locating.urls import path_of

_MARKED = "[itemprop~=datePublished], [itemprop~=dateCreated], time[pubdate], .published"
_NAMED = "[class*=date i], [class*=publish i], [class*=posted i], [class*=byline i], [class*=meta i]"
_IN_PATH = re.compile(r"/((?:19|20)\d\d(?:[/-](?:\d\d?|[a-z]{3,9})[/-]\d\d?(?=[/_.-]|$)|[01]\d[0-3]\d(?=[/_-])))", re.I)

# The stems of the words that label a date.
_PUBLISHED = """publi posted created written veroffentlicht erstellt verfasst gepubliceerd geplaatst pubblicat
    opublikow julkaistu diterbitkan yayin опублик 公開 投稿 发布 發布 입력"""
_UPDATED = """updat modifi edited revised reviewed aktuali geandert bearbeitet a.jour actualiz atualiz aggiornat
    bijgewerkt gewijzigd oppdatert endret uppdaterad opdateret paivitetty diperbarui guncelle frissit обновл оновл
    изменен 更新 修改 수정"""
_OF_A_MEMBER = """joined join.date registered registration member.since last.seen last.visit last.activ inscri
    enregistre registriert dabei.seit mitglied.seit registrad registro iscritt lid.sinds bergabung katilim dołacz
    rejestrac регистр 登録 注册 가입"""
_LABEL = re.compile(
    "|".join(
        f"(?P<{name}>{'|'.join(folded(stems).split())})"
        for name, stems in (("published", _PUBLISHED), ("updated", _UPDATED), ("member", _OF_A_MEMBER))
    )
)
_UPDATED_AFTER = re.compile(r"[日일]? ?(?:更新|수정|tarihinde guncelle)\D*$")
_PROFILE = re.compile(r"postprofile|joined|join-?date|user-?(?:details|extras)|member-since", re.I)
_MODIFIED = re.compile(r"updated|modified", re.I)
_LABEL_CHARS = 40


def published_day(page: Surroundings, url: str, language: str) -> str | None:
    """For a page whose metadata gives none."""
    for _, day in _days(page, _in_elements(page, _MARKED), language):
        return day
    in_url = next(filter(None, (iso_date(text, language) for text in _IN_PATH.findall(path_of(url)))), None)
    texts = chain(_in_elements(page, "time"), () if in_url else _in_elements(page, _NAMED), _in_lines(page))
    doubtful = None
    for label, day in _days(page, texts, language):
        if label == "published" or not (label or in_url):
            return day
        doubtful = doubtful or day
    return in_url or doubtful


def _in_elements(page: Surroundings, selector: str) -> Iterator[tuple[LexborNode, str]]:
    for node, text in page.short_elements(selector):
        attributes = node.attributes
        if value := attributes.get("datetime") or attributes.get("content") or attributes.get("title"):
            label = _LABEL.search(folded(text))
            yield node, f"{label[0]}: {value}" if label else value
        yield node, text


def _in_lines(page: Surroundings) -> Iterator[tuple[LexborNode, str]]:
    """A generator, so that the lines are looked for only if no element has given the day."""
    yield from page.lines


def _days(page: Surroundings, texts: Iterator[tuple[LexborNode, str]], language: str) -> Iterator[tuple[str, str]]:
    """The days that may be the page's own, each with its label: 'published', 'doubtful' or ''."""
    rejected: set[tuple[str, int]] = set()  # The same date is met again in the elements around it.
    for node, text in texts:
        for number, found in enumerate(days_in(text, language)):
            words = found.before if number else f"{folded(label_of(node))} {found.before}"
            labels = list(_LABEL.finditer(re.split(r"\d{4}", words)[-1][-_LABEL_CHARS:]))
            label = (labels[-1].lastgroup or "") if labels else "updated" * bool(_UPDATED_AFTER.match(found.after))
            around = [near.attributes for near in islice(ancestors(node), 3) if near.is_element_node]
            names = " ".join(f"{attributes.get('class')} {attributes.get('itemprop')}" for attributes in around)
            if label in ("updated", "member") or _PROFILE.search(names) or page.is_in_a_card(node):
                rejected.update((found.day, near.mem_id) for near in islice(ancestors(node), 6))
            elif label or "publish" in names.lower():
                yield label, found.day
            elif (found.day, node.mem_id) not in rejected:
                # Blog software marks a post's only date as "updated" too.
                yield "doubtful" * bool(_MODIFIED.search(names)), found.day
