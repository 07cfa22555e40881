"""Has a page's main text changed, leaving aside clocks, counters and adverts? If so, say briefly how.

Only the figure that moves by itself is masked, and only where the words beside it say that it does. So the rest of
its line still counts, and so does any other figure, whatever it looks like.
"""

import re
from collections import Counter
from datetime import date, timedelta
from functools import lru_cache

from focuscrawl.web.dates import iso_date
from focuscrawl.web.locales import relative_times

_ADVERT = re.compile(
    r"(?:advert(?:isement)?s?|sponsored(?: content| links?| post)?|annonse|anzeige|publicité)\s*(?:[:#|·–—]|- |$)"
    r"|(?:ad|advertising|promoted|reklame|iklan)\s*[:#]",
    re.I,
)

_UNIT = r"(?:se[ckg]|min|hour|hr|stund|heure|hora|day|tag|jour|d[ií]a|week|woche|semai?n|mon|mois|mes)[a-z]*"
_AGO = (
    rf"\b(?:(?:about |over )?(?:\d+ ?|an? |one |a few )(?:{_UNIT}|[smhdw]|mo) ago|just now|yesterday"
    rf"|(?:vor|il y a|hace|há) (?:\d+|eine[rm]|un[ea]?|uma?) {_UNIT}|\d+ \w+ (?:siden|sedan|geleden|yang lalu|назад))\b"
)
_NUMBER = r"\d[\d.,]{0,14}(?: \d{3})?[km]?"
_APPLAUSE = (
    r"(?:(?:like|view|follower|subscriber|upvote|reaction|clap|retweet|repost)s?|aufrufe|gefällt mir|j['\u2019]aime"
    r"|vues|me gusta|seguidores|curtidas|visualiza(?:ciones|ções)|mi piace|visninger|suka|beğeni|görüntüle[nm]+e"
    r"|просмотр\w*|лайк\w*)"
)
# These also count real things, as in "Capacity: 40 visitors", so they must stand by themselves.
_TRAFFIC = r"(?:(?:share|visitor|hit|read|comment)s?|(?:(?:users?|guests?|members?|people) )?online|dilihat)"
_FIELD_START, _FIELD_END = r"(?:^|(?<=[·•|(])|(?<=[·•|,–—-] ))", r"(?! ?[^\W\d])"
_COUNT = (
    rf"\b(?:{_NUMBER} {_APPLAUSE}\b{_FIELD_END}|(?:viewed|dilihat) {_NUMBER} (?:times|kali))"
    rf"|{_FIELD_START}(?:{_NUMBER} {_TRAFFIC}|(?:{_APPLAUSE}|{_TRAFFIC}):? {_NUMBER})\b{_FIELD_END}"
)
# An author's own "three days ago" does not move. A full sentence is the author's, unless it is about the page.
_PROSE = re.compile(
    r"(?!.*\b(?:posted|published|updated|edited|modified|viewed|online)\b)(?:\S+ ){3}.*[.!?。]$|.*。$", re.I
)

_DATE = (
    r"(?:\w+(?:day|dag|tag),? )?(?:\d{1,4}[./-]\d\d?[./-]\d{1,4}"
    r"|(?:\d\d?(?:st|nd|rd|th|\.)? (?:de )?[^\W\d]+\.?|[^\W\d]+\.? \d\d?(?:st|nd|rd|th)?),? (?:de )?\d{4})"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?:[ap]m|utc|gmt|ces?t|uhr|z|[+-]\d\d:?\d\d)\b){0,2}"
_AT = r"[ ,T]+(?:(?:at|kl\.?|um|à|-) )?"
_MOMENT = (
    rf"(?:{_DATE}(?:{_AT}{_TIME})?|{_TIME}(?:,? (?:on )?{_DATE})?|\d{{10,13}}(?:\.\d+)?|\d[\d.]* ?(?:m?s|sec\w*)\b)"
)
_STAMPED = (
    r"(?:\b(?:updated?|modified|edited|generated|rendered|retrieved|oppdatert|sist endret|diperbarui|aktualisiert"
    r"|geändert|mise? à jour|ac?tualizad[oa]|aggiornat[oa]|bijgewerkt|uppdaterad|opdateret|обновлено)"
    r"|^(?:(?:page )?served|(?:the )?(?:(?:current|local|server) time(?: is)?|time (?:is|now))|today is|(?:it is )?now"
    r"|klokk(?:a|en) er)):? (?:(?:on|at|in|am|le|el|il|op|pada|kl\.?) )?"
)
# Each of these is likely to move by itself, but an author could have written it.
_STAMP = re.compile(
    rf"{_STAMPED}{_MOMENT}|^{_DATE}{_AT}{_TIME}$|(?:©|\bcopyright\b)[ ©]*\d{{4}}(?: ?[–-] ?\d{{4}})?"
    r"|\b(?:about |over )?(?:\d\d?|a|one) years? ago\b(?!.*\.$)|^sponsored by .*",
    re.I,
)

_SENTENCE_END = re.compile(r"(?<=[.!?。])(?<!\b\d\.)(?<!\b\d\d\.)(?<!\bkl\.)\s+|\n")  # Not within a date.
_LONGEST_ASIDE = 300
_EXCERPT = 100


def difference(old: str, new: str, language: str = "") -> str:
    """A few words on what differs, or '' if nothing of substance does. Reordered sentences are no change."""
    before, after = Counter(_sentences(old)), Counter(_sentences(new))
    removed, added = list((before - after).elements()), list((after - before).elements())
    changes = (("added", _unmatched(added, removed, language)), ("removed", _unmatched(removed, added, language)))
    return "; ".join(_describe(verb, sentences) for verb, sentences in changes if sentences)


def may_be_edited(old: str, new: str, language: str = "") -> bool:
    """Whether the texts differ in more than relative times, counts of readers and adverts."""
    before, after = _sentences(old), _sentences(new)
    pairs = zip(before, after, strict=True)
    return len(before) != len(after) or any(
        a != b and _without_ticks(a, language) != _without_ticks(b, language) for a, b in pairs
    )


def _sentences(text: str) -> list[str]:
    lines = (line for line in text.split("\n") if not (len(line) < _LONGEST_ASIDE and _ADVERT.match(line.strip())))
    return [" ".join(words) for sentence in _SENTENCE_END.split("\n".join(lines)) if (words := sentence.split())]


def _unmatched(sentences: list[str], others: list[str], language: str) -> list[str]:
    """Those that say something, and that the others do not say with another time or count."""
    keys = [_without_stamps(sentence, language) for sentence in sentences]
    surplus = Counter(keys) - Counter(_without_stamps(other, language) for other in others)
    return [sentence for sentence, key in zip(sentences, keys, strict=True) if surplus[key] and key.strip("#·•|,. ")]


@lru_cache(100)
def _ticks(language: str) -> re.Pattern[str]:
    return re.compile(rf"{_AGO}|(?<![a-z])(?:{relative_times(language)})(?![a-z])|{_COUNT}", re.I)


def _without_ticks(sentence: str, language: str) -> str:
    return sentence if len(sentence) > _LONGEST_ASIDE or _PROSE.match(sentence) else _ticks(language).sub("#", sentence)


def _without_stamps(sentence: str, language: str) -> str:
    def masked(stamp: re.Match[str]) -> str:
        """No clock shows a day to come, whichever way round its figures are read."""
        day = min(iso_date(stamp[0], order) or "" for order in (language, "en-us", "en-gb"))
        return stamp[0] if day > str(date.today() + timedelta(1)) else "#"

    return sentence if len(sentence) > _LONGEST_ASIDE else _STAMP.sub(masked, _without_ticks(sentence, language))


def _describe(verb: str, sentences: list[str]) -> str:
    excerpt = sentences[0] if len(sentences[0]) <= _EXCERPT else sentences[0][: _EXCERPT - 1] + "…"
    return f'{verb} "{excerpt}"' + (f" and {len(sentences) - 1} more" if len(sentences) > 1 else "")
