"""Recognise URLs that lead nowhere new: by their form, and by patterns that have stopped yielding new text."""

import re
from collections import Counter
from collections.abc import Container
from itertools import pairwise

from focuscrawl.web.locating.urls import host_of, path_of

MAX_SEGMENTS = 20
MAX_PARAMETERS = 12
STALE_RUN = 30
# A parameter changes nothing after so many pages with one value of it, or so many values. ?page=1 is one value.
_IDLE_PAGES, _IDLE_VALUES = 3, 5
MALFORMED = ("trap: path too deep", "trap: repeating path", "trap: too many parameters")

_VARIABLE = re.compile(r"[0-9a-f]{12,}|\d+", re.I)


def malformed(url: str) -> str:
    path, _, query = path_of(url).partition("?")
    segments = [segment for segment in path.split("/") if segment]
    if len(segments) > MAX_SEGMENTS:
        return MALFORMED[0]
    if len(segments) >= 3 and len(set(segments)) <= len(segments) - 2:
        # Short or numeric segments repeat honestly, as in /a/a/aardvark or /01/01/01.
        counts = Counter(segment for segment in segments if len(segment) > 2 and not segment.isdecimal())
        pairs = Counter(pairwise(segments))
        if max(counts.values(), default=0) > 3 or max(pairs.values()) >= 3:
            return MALFORMED[1]
    if query.count("&") >= MAX_PARAMETERS:
        return MALFORMED[2]
    return ""


def patterns_of(url: str) -> list[str]:
    """From narrow to wide: the URL's shape, its folder or script, and its top folder. Wide ones end in '*'."""
    host = host_of(url)
    path, _, query = path_of(url).partition("?")
    path = _VARIABLE.sub("#", path)[:300]
    keys = "&".join(sorted({part.partition("=")[0] for part in query.split("&")}))[:100]
    family = f"{path}?*" if query else f"{path.rstrip('/').rpartition('/')[0]}/*"
    patterns = [host + family]
    if query or "#" in path:
        patterns.insert(0, host + path + (f"?{keys}" if query else ""))
    if path.count("/") > 1:
        patterns.append(f"{host}/{path.split('/')[1]}/{'*?' * bool(query)}**")
    return patterns


def parameter_keys(host: str, parameter: str) -> tuple[str, str]:
    """The patterns of one `name=value` anywhere on a host: with its value, and with any."""
    return f"{host} {parameter[:150]}", f"{host} {parameter.partition('=')[0][:100]}"


def parameters_of(url: str) -> list[str]:
    return [part if "=" in part else f"{part}=" for part in url.partition("?")[2].split("&") if part]


def without(url: str, parameters: Container[str]) -> str:
    address, _, query = url.partition("?")
    kept = "&".join(part for part in query.split("&") if (part if "=" in part else f"{part}=") not in parameters)
    return f"{address}?{kept}" if kept else address


def exhausted(pattern: str, fresh: int, stale_run: float) -> bool:
    """A wide pattern may hold a whole honest site, so its good past counts in its favour."""
    if " " in pattern:
        return not fresh and stale_run >= (_IDLE_PAGES if "=" in pattern else _IDLE_VALUES)
    if pattern.endswith("*"):
        return stale_run >= STALE_RUN + 10 and stale_run > fresh
    return stale_run >= STALE_RUN
