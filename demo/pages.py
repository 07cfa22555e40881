"""Read the practice web's pages from hosts/*.txt.

A file starts with a `site:` and a `menu:` line, and may have a `motto:` that is shown on each page.
Lines that start with `#` are comments. Then come its pages:

    == /path | Title | flags (optional: on-topic, pdf, script, and a #tag or more)
    A paragraph with a [link](/path) and a [link to another host](garden:/path).
    - An item in a list
    ~ /sound.wav | The caption of a sound
"""

from dataclasses import dataclass
from importlib.resources import files

HOSTS = ("portal", "kitchen", "garden", "council", "wheelers")


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    flags: frozenset[str]
    paragraphs: tuple[str, ...]
    items: tuple[str, ...]
    sounds: dict[str, str]  # Path to caption.

    @property
    def tags(self) -> list[str]:
        return sorted(flag[1:] for flag in self.flags if flag.startswith("#"))


@dataclass(frozen=True)
class Site:
    host: str
    name: str
    menu: str
    motto: str
    pages: tuple[Page, ...]


def read_site(host: str) -> Site:
    source = (files("demo") / "hosts" / f"{host}.txt").read_text(encoding="utf-8")
    text = "\n".join(line for line in source.splitlines() if line and not line.startswith("#"))
    head, *blocks = text.split("\n== ")
    fields = dict(line.split(": ", 1) for line in head.splitlines())
    return Site(host, fields["site"], fields["menu"], fields.get("motto", ""), tuple(map(_read_page, blocks)))


def _read_page(block: str) -> Page:
    heading, *lines = block.splitlines()
    path, title, *flags = heading.split(" | ")
    return Page(
        path,
        title,
        frozenset(" ".join(flags).split()),
        paragraphs=tuple(line for line in lines if not line.startswith(("- ", "~ "))),
        items=tuple(line[2:] for line in lines if line.startswith("- ")),
        sounds=dict(line[2:].split(" | ") for line in lines if line.startswith("~ ")),
    )
