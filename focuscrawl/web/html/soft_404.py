"""Recognise a page that says "not found" although its status says that all is well."""

import re

from focuscrawl.core.records import Document

_NOT_FOUND = re.compile(
    r"\b(?:(?:error|feil|fehler|erreur) 404|404 (?:error|page)|not found|(?:does not|doesn.t|no longer) exists?"
    r"|(?:could not|cannot|can.t) be found|no such page|tidak ditemukan|ikke funnet|finnes ikke|fant ikke"
    r"|nicht gefunden|introuvable|no encontrada|não encontrada|non trovata|niet gevonden|не найдена)\b"
    r"|^404\b|見つかりません|页面不存在",
    re.I,
)
_ABOUT_A_PAGE = re.compile(
    r"\b(?:404|page|url|file|resource|requested|sorry|oops|siden?|halaman|seite|p[aá]gina|страница)\b|ページ|页面", re.I
)
_TITLE_SEAM = re.compile(r"\s[-|\u2013\u2014\u00b7]\s|[:!.]\s")
_SHORT_CHARS, _MAX_CHARS = 600, 3000


def says_not_found(document: Document) -> bool:
    """A title may say so in a few words; a longer line must speak of the page, unlike "Virus not found in water"."""
    if len(document.text) >= _MAX_CHARS:
        return False
    for part in _TITLE_SEAM.split(document.title):
        rest, found = _NOT_FOUND.subn("", part)
        if found and len(rest.split()) <= 1 and (len(document.text) < _SHORT_CHARS or _ABOUT_A_PAGE.search(rest)):
            return True
    lines = (document.title, document.text.partition("\n")[0][:120])
    return len(document.text) < _SHORT_CHARS and any(_NOT_FOUND.search(x) and _ABOUT_A_PAGE.search(x) for x in lines)
