"""Learn each host's template while its pages come in."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

from focuscrawl.core.records import PageSample, SiteTemplate
from focuscrawl.web.template import MIN_PAGES, template_of

_WINDOW = 32  # Pages. A host's later windows add the templates of its other parts.
_LOOK_AT = frozenset((3, 4, 5, 6, 8, 11, 16, 23, _WINDOW))
_MAX_HOSTS = 500
_MAX_KEYS = 5000


@dataclass
class _Host:
    settled: SiteTemplate  # From the windows before this one.
    template: SiteTemplate
    samples: list[PageSample] = field(default_factory=list)


class TemplateLearner:
    def __init__(self, stored: Callable[[str], SiteTemplate] = lambda host: SiteTemplate()) -> None:
        self._stored = stored
        self._hosts: OrderedDict[str, _Host] = OrderedDict()

    def of(self, host: str) -> SiteTemplate:
        return self._host(host).template

    def learn(self, host: str, sample: PageSample) -> list[int] | None:
        """If the template has changed, the ids of the pages whose text or title that affects. Otherwise None."""
        state = self._host(host)
        samples, before = state.samples, state.template
        if any(earlier.id == sample.id for earlier in samples):
            return None
        samples.append(sample)
        early_post = not sample.listing and sum(not page.listing for page in samples) <= MIN_PAGES
        if (len(samples) not in _LOOK_AT and not early_post) or (state.settled.version and len(samples) < _WINDOW):
            return None
        parts = [
            new | old if len(old) < _MAX_KEYS else old
            for new, old in zip(template_of(samples)[1:], state.settled[1:], strict=True)
        ]
        if tuple(parts) != before[1:]:
            state.template = SiteTemplate(before.version + 1, *parts)
        after = state.template
        if len(samples) == _WINDOW:
            state.settled, state.samples = after, []
        if after is before:
            return None
        lines, titles = before.lines ^ after.lines, before.title_parts ^ after.title_parts
        return [
            page.id for page in samples if not titles.isdisjoint(page.title_parts) or not lines.isdisjoint(page.lines)
        ]

    def _host(self, host: str) -> _Host:
        if host not in self._hosts:
            stored = self._stored(host)
            self._hosts[host] = _Host(stored, stored)
            if len(self._hosts) > _MAX_HOSTS:
                self._hosts.popitem(last=False)
        self._hosts.move_to_end(host)
        return self._hosts[host]
