"""Short names for the licences that pages declare as a URL or in words."""

import re

_PUBLIC_DOMAIN = {
    "cc0-1.0": re.compile(r"publicdomain/zero|\bcc[ -]?(?:0|zero)\b"),
    "public-domain": re.compile(r"creativecommons\.org/(?:publicdomain/mark|licenses/publicdomain)|^public.domain$"),
}
_OTHERS = {
    "gfdl": re.compile(r"\bg?fdl\b|gnu free documentation"),
    "mit": re.compile(r"^(?:the )?mit(?: licen[cs]e)?$|/licenses?/mit\b"),
    "apache-2.0": re.compile(r"apache.{0,30}2\.0"),
}
_CREATIVE_COMMONS = re.compile(r"(?:creativecommons\.org/licenses/|\bcc[ _-]?)by\b|creative commons.{0,20}attribution")
_CONDITIONS = {"nc": r"\bnc\b|non.?commercial", "sa": r"\bsa\b|share.?alike", "nd": r"\bnd\b|no.?deriv"}
_VERSION = re.compile(r"\b[1-4]\.[015]\b")


def licence_name(declared: str) -> str:
    """A name such as cc-by-sa-4.0, or '' for a licence that is not known here."""
    text = declared.lower().replace("_", "-")
    if found := _CREATIVE_COMMONS.search(text):
        # A deed's URL may end in a country's or a language's code.
        terms = re.sub(r"(?<=\d\.\d)/\S*", "", text[found.start() :])
        conditions = [name for name, pattern in _CONDITIONS.items() if re.search(pattern, terms)]
        return "-".join(["cc-by", *conditions, *_VERSION.findall(terms)[:1]])
    return next((name for name, pattern in (_PUBLIC_DOMAIN | _OTHERS).items() if pattern.search(text)), "")


def is_licence(declared: str | None, wanted: str) -> bool:
    """A name without a version stands for every version. What is no known name is looked for in the declaration."""
    if not declared or wanted in ("any", "none"):
        return wanted == ("any" if declared else "none")
    name = licence_name(declared)
    if wanted == "cc":
        return name.startswith("cc")
    if wanted_name := licence_name(wanted) or licence_name(f"cc-{wanted}"):
        return wanted_name in (name, re.sub(r"-\d\.\d$", "", name))
    return wanted in declared.lower()
