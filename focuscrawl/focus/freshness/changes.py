"""Has a page's main text changed, leaving aside clocks, counters and adverts? If so, say briefly how."""

import re
from collections import Counter

_ADVERT = re.compile(
    r"(?:advert(?:isement)?s?|sponsored|annonse|anzeige|publicité)\b|(?:ad|advertising|promoted|reklame|iklan)\s*[:#]",
    re.I,
)
_TIMESTAMP = re.compile(r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*|\b\d{10}(?:\.\d+|\d{3})?\b")
_CLOCK = re.compile(r"(?<![\d:])\d\d:\d\d:\d\d(?:\.\d+)?")
# A short line with one of these words and a number reports on the page or the moment, not on the subject.
_COUNTER = re.compile(
    r"©|\b(?:updated|modified|generated|rendered|served (?:in|by|at)|retrieved|(?:current|local|server) time|time now"
    r"|time is|today is|it is now|ago|visitors?|views|viewed|hits|(?:\d+|users?|guests?|members?|people) online"
    r"|online:?\s\d+|copyright|oppdatert|sist endret|klokk(?:a|en) er|diperbarui|dilihat|aktualisiert|geändert"
    r"|mise? à jour|actualizad[oa]|atualizad[oa]|aggiornat[oa]|bijgewerkt|uppdaterad|opdateret|обновлено)\b",
    re.I,
)
_TIME_OF_DAY = re.compile(r"(?<![\d:])\d\d?:\d\d\b")
_YEAR = re.compile(r"\b20\d\d\b")
_WORD = re.compile(r"\b(?!(?:[ap]m|utc|gmt|ces?t|uhr|kl|at)\b)[^\W\d]{2,}", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n")
_EXCERPT = 100


def difference(old: str, new: str) -> str:
    """'' if nothing of substance differs. Reordered sentences are no change."""
    before, after = _statements(old), _statements(new)
    keys_before, keys_after = Counter(key for key, _ in before), Counter(key for key, _ in after)
    removed = [text for key, text in before if keys_before[key] > keys_after[key]]
    added = [text for key, text in after if keys_after[key] > keys_before[key]]
    return "; ".join(_describe(verb, texts) for verb, texts in (("added", added), ("removed", removed)) if texts)


def _statements(text: str) -> list[tuple[str, str]]:
    """Each sentence that counts, with a key in which timestamps are masked."""
    lines = (line for line in text.split("\n") if not (len(line) < 300 and _ADVERT.match(line.strip())))
    sentences = (" ".join(sentence.split()) for sentence in _SENTENCE_END.split("\n".join(lines)))
    return [(_CLOCK.sub("#", _TIMESTAMP.sub("#", s)), s) for s in sentences if s and not _is_volatile(s)]


def _is_volatile(sentence: str) -> bool:
    if len(sentence) > 80 or not any(character.isdigit() for character in sentence):
        return False
    words = len(_WORD.findall(sentence))
    # A date may name its weekday and its month.
    only_a_moment = _TIME_OF_DAY.search(sentence) and words <= (2 if _YEAR.search(sentence) else 1)
    return bool(only_a_moment or (words <= 7 and _COUNTER.search(sentence)))


def _describe(verb: str, sentences: list[str]) -> str:
    excerpt = sentences[0] if len(sentences[0]) <= _EXCERPT else sentences[0][: _EXCERPT - 1] + "…"
    return f'{verb} "{excerpt}"' + (f" and {len(sentences) - 1} more" if len(sentences) > 1 else "")
