"""Turn a site's pages into the files that its host serves."""

import json
import re
from collections.abc import Mapping
from html import escape
from typing import NamedTuple
from zlib import crc32

from demo.files import pdf_bytes, wav_bytes
from demo.pages import Page, Site

_LINK = re.compile(r"\[([^\]]+)\]\((?:(\w+):)?(/[^)]*)\)")
_ROBOTS = b"User-agent: *\nDisallow: /private/\n"
_LAYOUT = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>{title} | {name}</title>
<style>body {{ font: 18px/1.5 sans-serif; max-width: 40em; margin: 2em auto }} nav a {{ margin-left: 1em }}</style>
</head>
<body>
<nav><b>{name}</b> {menu}</nav>
<main>
{motto}{content}
</main>
<footer><small>A model-written page about a made-up town.</small></footer>
</body>
</html>
"""


class Resource(NamedTuple):
    content_type: str
    body: bytes


def render_site(site: Site, origins: Mapping[str, str]) -> dict[str, Resource]:
    """A site's files by URL. `origins` gives each host's scheme, address and port."""
    origin = origins[site.host]
    resources = {f"{origin}/robots.txt": Resource("text/plain", _ROBOTS)}
    for page in site.pages:
        resources[origin + page.path] = (_pdf if "pdf" in page.flags else _html)(site, page, origins)
        for path in page.sounds:
            # A pitch of its own keeps two sounds from being duplicates.
            resources[origin + path] = Resource("audio/wav", wav_bytes(pitch=400 + crc32(path.encode()) % 800))
    for tag in sorted({tag for page in site.pages for tag in page.tags}):
        resources[f"{origin}/tag/{tag}/"] = _tag_page(site, tag, origins)
    return resources


def _pdf(site: Site, page: Page, origins: Mapping[str, str]) -> Resource:
    text = "\n".join(page.paragraphs + page.items)
    links = [origins[host or site.host] + path for _, host, path in _LINK.findall(text)]
    return Resource("application/pdf", pdf_bytes(page.title, _LINK.sub(r"\1", text), links))


def _html(site: Site, page: Page, origins: Mapping[str, str]) -> Resource:
    parts = [f"<h1>{escape(page.title)}</h1>", *(f"<p>{_markup(text, origins)}</p>" for text in page.paragraphs)]
    if page.items:
        parts += ["<ul>", *(f"<li>{_markup(item, origins)}</li>" for item in page.items), "</ul>"]
    for path, caption in page.sounds.items():
        parts.append(
            f'<figure><audio controls src="{path}"></audio><figcaption>{escape(caption)}</figcaption></figure>'
        )
    if page.tags:
        links = ", ".join(f'<a rel="tag" href="/tag/{tag}/">{tag}</a>' for tag in page.tags)
        parts.append(f'<p class="tags">Filed under {links}</p>')
    content = "\n".join(parts)
    if "script" in page.flags:
        content = _built_by_script(content)
    return _in_layout(site, page.title, content, origins)


def _tag_page(site: Site, tag: str, origins: Mapping[str, str]) -> Resource:
    entries = [f"<h1>Filed under {tag}</h1>"]
    for page in (page for page in site.pages if tag in page.tags):
        teaser = escape(_LINK.sub(r"\1", page.paragraphs[0]))
        entries.append(f'<article><h2><a href="{page.path}">{escape(page.title)}</a></h2><p>{teaser}</p></article>')
    return _in_layout(site, f"Tag: {tag}", "\n".join(entries), origins)


def _in_layout(site: Site, title: str, content: str, origins: Mapping[str, str]) -> Resource:
    menu, motto = _markup(site.menu, origins), f"<p><i>{escape(site.motto)}</i></p>\n" if site.motto else ""
    document = _LAYOUT.format(title=escape(title), name=escape(site.name), menu=menu, motto=motto, content=content)
    return Resource("text/html; charset=utf-8", document.encode())


def _markup(text: str, origins: Mapping[str, str]) -> str:
    def anchor(link: re.Match[str]) -> str:
        label, host, path = link.groups()
        return f'<a href="{origins[host] if host else ""}{path}">{label}</a>'

    return _LINK.sub(anchor, escape(text, quote=False))


def _built_by_script(content: str) -> str:
    # ES5, for Splash's old WebKit. With "<" escaped, only a renderer can find the link.
    literal = json.dumps(content).replace("<", "\\u003c")
    return f'<div id="app"></div>\n<script>document.getElementById("app").innerHTML = {literal};</script>'
