"""Mask e-mail addresses and telephone numbers in an item."""

import re
from collections import Counter
from functools import lru_cache
from hashlib import sha256
from typing import Any

import phonenumbers
from babel.core import get_global

from focuscrawl.core.word_count import count_words
from focuscrawl.web.locating.urls import host_of

EMAIL, PHONE = "[email]", "[phone]"

_URL_FIELDS = ("url", "aliases")
_HASH_FIELDS = ("id", "text_hash", "checksum")

# Only scripts with spaces, or an address would take the sentence around it along. Markdown adds the backslashes.
_LETTER = r"A-Za-z0-9\u00c0-\u024f\u0370-\u052f"
_AT = r"(?:[@\uff20]|%40| ?\\?[\[({] ?(?:at|@) ?\\?[\])}] ?)"
_DOT = r"(?:\\?\.| ?\\?[\[({] ?(?:dot|\.) ?\\?[\])}] ?)"
_LOCAL = rf"[{_LETTER}](?:{_DOT}|[{_LETTER}_+'\\-]|%(?!40)){{0,63}}+"
_PART = rf"[{_LETTER}][{_LETTER}\\-]{{0,62}}+"
_ENDING = r"(?!(?:png|jpe?g|gif|svg|webp)\b)(?:xn--[a-z0-9]+|[a-z\u0430-\u044f]{2,24})"
_SPELT_OUT = rf"(?: at |@)(?:{_PART} dot ){{1,3}}(?=(?:com|org|net|edu)\b)"
_ADDRESS = re.compile(rf"(?<![{_LETTER}]){_LOCAL}(?:{_AT}(?:{_PART}{_DOT}){{1,8}}|{_SPELT_OUT}){_ENDING}", re.I)
_SIGN_OF_ADDRESS = re.compile(r"[@\uff20]|%40|[\[({] ?at|\sdot\s", re.I)

_GAP = r"(?:\\?[ \u00a0\u2009\u202f./()\uff08\uff09\uff0d\u2010-\u2015\u2212-]){0,3}"
_DIGIT_RUN = re.compile(rf"(?<![A-Za-z\d])(?:\\?[(\uff08])?(?:\\?[+\uff0b] ?\(?)?\d(?:{_GAP}\d){{5,}}")
_NORTH_AMERICAN = re.compile(
    r"(?<![\d.-])(?:1[ .-])?(?:\(\d{3}\\?\) ?\d{3}[ .-]|[2-9]\d\d([.-])\d{3}\1)\d{4}(?![.-]?\d)"
)
_WITH_TRUNK_PREFIX = re.compile(r"\(?0[1-9]\d{0,3}\)?[ /-]{1,3}\d{2,8}(?:[ -]\d{2,6}){0,3}|0\d(?:\.\d\d){4}")
_DATE = re.compile(r"(?:19|20)\d\d([./-])\d\d?\1\d\d?(?!\d)|\d\d?([./-])\d\d?\2(?:19|20)\d\d(?!\d)")
_OTHER_FIGURE = re.compile(r"(?:1\d|20)\d\d ?[/\u2013-] ?(?:1\d|20)\d\d|\d+\.\d+|\d{1,3}(?:[ .\u00a0\u202f]\d{3})+")
_CALLING_WORD = re.compile(
    r"(?:\b(?:t[eé]l|tlf|tfn|telp|(?:tele|cell)?phone|t[eé]l[eé](?:f[oó]+n|phon)\w*|(?:tele)?fax|mobile?|m[oó]vil|handy"
    r"|call(?: us| me)?|ring|whatsapp|sms|puh|тел|телефон)\b|電話|电话|手机|携帯|전화)"
    r"(?:番号|号码|は|\W{1,3}(?:number|no|nr|is|at|on|på))*[\s.:\uff1a=#*\\]{0,5}$",
    re.I,
)
_OTHER_NUMBER_WORD = re.compile(r"\b(?:is[bs]n(?:-1[03])?|doi|ean|sku)\W{0,3}$", re.I)
_NUMBER_IN_URL = re.compile(
    r"(?:(?<=[=/:])(?:\+|%2B)|(?<=tel[=:])|(?<=phone=)|(?<=wa\.me/))\d(?:(?:-|%20)?\d){6,14}(?!\d)", re.I
)


class Masker:
    """`counts` says how many of each kind it has masked."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def item(self, item: dict[str, Any]) -> dict[str, Any]:
        country = country_of(item)

        def masked(name: str, value: Any) -> Any:
            if isinstance(value, list):
                return [masked(name, entry) for entry in value]
            if not isinstance(value, str) or name in _HASH_FIELDS:
                return value
            clean = without_contacts(value, country, name in _URL_FIELDS)
            self.counts.update({mask: clean.count(mask) - value.count(mask) for mask in (EMAIL, PHONE)})
            return clean

        row = {name: masked(name, value) for name, value in item.items()}
        if row["text"] != item["text"]:  # With the old hash, guesses at a number could be checked.
            row["text_hash"] = sha256(row["text"].encode()).hexdigest()
            row["words"] += count_words(row["text"]) - count_words(item["text"])
        return row


def country_of(item: dict[str, Any]) -> str:
    """Whose way of writing numbers a page probably follows: its domain's, or else its language's."""
    ending = host_of(item["url"]).rpartition(".")[2].upper().replace("UK", "GB")
    if ending in phonenumbers.SUPPORTED_REGIONS:
        return ending
    return str(get_global("likely_subtags").get(item["language"], "US").rpartition("_")[2])


def without_contacts(text: str, country: str = "US", is_url: bool = False) -> str:
    if _SIGN_OF_ADDRESS.search(text):
        text = _ADDRESS.sub(EMAIL, text)
    text = _NUMBER_IN_URL.sub(PHONE, text)
    if is_url:  # Other digits in a URL are ids and dates.
        return text
    return _NORTH_AMERICAN.sub(PHONE, _DIGIT_RUN.sub(lambda run: _masked_run(run, country), text))


def _masked_run(run: re.Match[str], country: str) -> str:
    """A run of digits may go on after its number, with a second one or with opening hours."""
    before, rest, done = run.string[max(0, run.start() - 40) : run.start()], run[0], ""
    if _OTHER_NUMBER_WORD.search(before):
        return rest
    announced = bool(_CALLING_WORD.search(before))
    while end := _end_of_number(rest[:60], country, announced):
        number, after = rest[:end], rest[end:]
        rest = after.lstrip(" ./-\\")
        bracket = number[: number.index("(") + 1] if number.count("(") > number.count(")") else ""
        done += ("" if re.search(r"\d", bracket) else bracket) + PHONE + after.removesuffix(rest)
        announced = True
    return done + rest


def _end_of_number(run: str, country: str, announced: bool) -> int:
    """How much of the run is a telephone number, or 0."""
    ends = [group.end() for group in re.finditer(r"\d+", run)][::-1]
    numbers = {end: run[:end].replace("\\", "") for end in ends if 6 <= sum(map(str.isdigit, run[:end])) <= 15}
    if not numbers or _DATE.match(run):
        return 0
    international = re.match(r"[\\(]*(?:[+\uff0b]|00[1-9]\d{0,2}[ -])", run)
    if not (international or announced):
        return len(run) if len(run) in numbers and _looks_national(numbers[len(run)], country) else 0
    parsed = {end: number for end, text in numbers.items() if (number := _parsed(text, country))}
    if valid := [end for end, number in parsed.items() if phonenumbers.is_valid_number(number)]:
        return valid[0]
    if announced:
        return max(numbers)
    if _OTHER_FIGURE.fullmatch(run.lstrip("\\+")):
        return 0
    return next((end for end, number in parsed.items() if phonenumbers.is_possible_number(number)), 0)


def _looks_national(text: str, country: str) -> bool:
    """With no word or sign before it, only its grouping tells a number from other figures."""
    groups = re.findall(r"\d+", text)
    if _WITH_TRUNK_PREFIX.fullmatch(re.sub("[\u00a0\u202f\u2010-\u2015]", " ", text)):
        return 9 <= len("".join(groups)) <= 12
    number = None if len(groups) < 2 or _OTHER_FIGURE.fullmatch(text) else _parsed(text, country)
    if not number or not phonenumbers.is_valid_number(number):
        return False
    usual = re.findall(r"\d+", phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL))
    return list(map(len, groups)) == list(map(len, usual))


@lru_cache(1024)
def _parsed(text: str, country: str) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(re.sub(r"^\(?00", "+", text), country)
    except phonenumbers.NumberParseException:
        return None
