"""Has a page's main text changed, leaving aside clocks, counters and adverts? If so, say briefly how."""

import re
from collections import Counter

_ADVERT = re.compile(r"(?:advert\w*|sponsored|promoted|annonse|reklame|iklan|anzeige|publicité)\b|ad\s*[:#]", re.I)
_TIMESTAMP = re.compile(r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*|\b\d{10}(?:\.\d+|\d{3})?\b")
_CLOCK = re.compile(r"(?<![\d:])\d\d:\d\d:\d\d(?:\.\d+)?")
# A short line with one of these words and a number reports on the page or the moment, not on the subject.
_COUNTER = re.compile(
    r"©|\b(?:updated|modified|generated|rendered|served|retrieved|current time|local time|server time|time now|time is"
    r"|today is|it is now|ago|visitors?|views|viewed|hits|online|copyright|oppdatert|klokka|diperbarui|dilihat)\b",
    re.I,
)
_ONLY_A_MOMENT = re.compile(r"(?:[^\W\d]{0,9}[\s,.:]*){0,3}\d\d?[:.]\d\d(?::\d\d)?\s*(?:[ap]m|utc|gmt)?", re.I)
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
    words = sum(word.isalpha() for word in sentence.split())
    return bool(words <= 6 and _COUNTER.search(sentence)) or bool(words <= 1 and _ONLY_A_MOMENT.fullmatch(sentence))


def _describe(verb: str, sentences: list[str]) -> str:
    excerpt = sentences[0] if len(sentences[0]) <= _EXCERPT else sentences[0][: _EXCERPT - 1] + "…"
    return f'{verb} "{excerpt}"' + (f" and {len(sentences) - 1} more" if len(sentences) > 1 else "")
