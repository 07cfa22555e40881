"""One robots.txt, as it applies to one agent."""

import math
import re

from protego import Protego

from focuscrawl.web.encoding import decode
from focuscrawl.web.locating.urls import normalise

MAX_ROBOTS_BYTES = 512 * 1024
ROBOTS_LIFETIME = 86400.0
ROBOTS_REFUSAL = "robots.txt"

_AGENT_LINE = re.compile(r"(user[- ]?agent[ \t]*:[ \t]*)([a-z_-]+)", re.I)


class RobotsRules:
    def __init__(self, url: str, body: bytes, agent: str) -> None:
        if len(body) > MAX_ROBOTS_BYTES:  # Half a rule could allow or forbid the wrong thing.
            body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
        text = decode(body, "text/plain; charset=utf-8")[0].replace("\ufffd", "")  # Such as half a byte order mark.

        def disown(line: re.Match[str]) -> str:
            """Protego would take a group for 'focus' to be ours, but RFC 9309 matches the whole name."""
            name, ours = line[2].lower(), agent.lower()
            return f"{line[1]}another" if name != ours and ours.startswith(name) else line[0]

        self._parser, self._agent = Protego.parse(_AGENT_LINE.sub(disown, text)), agent
        self.sitemaps = tuple(filter(None, (normalise(href, url) for href in self._parser.sitemaps)))
        rate = self._parser.request_rate(agent)
        gaps = (self._parser.crawl_delay(agent), rate.seconds / rate.requests if rate and rate.requests > 0 else None)
        self.delay = max((gap for gap in gaps if gap and gap > 0 and not math.isnan(gap)), default=0.0)

    def allows(self, url: str) -> bool:
        return bool(self._parser.can_fetch(url, self._agent))
