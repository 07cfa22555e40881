"""Notice that a site has begun to give one answer for every URL, whatever its status or language.

A members' area or a row of dead links looks the same, so a page that the site has served before is asked for again.
If that control gets the same answer, the host is left alone and its URLs are put back. A control that passes may
have come from a cache, so a page that may be a wall stays provisional either way, and the next run asks for it again.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from cachetools import LRUCache

from focuscrawl.core.notices import warn
from focuscrawl.core.records import (
    REFUSING,
    TEMPORARY_REDIRECTS,
    FetchPurpose,
    FetchResult,
    Lease,
    Outcome,
    Tier,
    UrlRecord,
)
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.web.answers import (
    NOT_FOUND,
    PLACEHOLDER_CHARS,
    REDIRECT_TO,
    SAME_PAGE,
    in_words,
    is_checkpoint,
    page_answer,
    reads_like_wall,
    redirect_answer,
)
from focuscrawl.web.locating.urls import url_id

_IN_A_ROW, _DEAD_LINKS_IN_A_ROW, _MOST_IN_A_ROW = 5, 10, 160
_ALL_AT_ONCE = 3  # So many pages that go the same way, with no control to vouch for it, stay in doubt.
_PAUSE = 900.0
_UNPROVEN = 0.1  # Of its score, for a URL refused by a host that has served nothing. The next run then tries another.
_HOSTS = 5000
_NOTICE_CHARS = 3 * PLACEHOLDER_CHARS
_WATCHED = (FetchPurpose.VISIT, FetchPurpose.REVISIT)


@dataclass
class _Streak:
    """The latest URLs of a host, which have all got one answer."""

    answer: str = ""
    leases: dict[int, Lease] = field(default_factory=dict)
    landings: list[Lease] = field(default_factory=list)  # Where their redirects led.
    doubtful: list[FetchResult] = field(default_factory=list)
    needed: int = _IN_A_ROW
    control_sent: bool = False
    good_page: int = 0  # The last one before the streak.
    last_page: int = 0
    looks_like_refusal: bool = False
    leads_on: bool = False  # One of its pages links to another, which a refusal seldom does.
    is_wall: bool = False

    @property
    def has_served(self) -> bool:
        return bool(self.good_page or self.last_page)


class BlockDetector:
    def __init__(self, crawl: OpenedCrawl, control_tier: Tier) -> None:
        self._crawl, self._store, self._tier = crawl, crawl.store, control_tier
        self._streaks: LRUCache[str, _Streak] = LRUCache(_HOSTS)
        self._blocked = crawl.store.hosts.blocked()
        self._lone: LRUCache[str, int] = LRUCache(_HOSTS)  # Who gave each refusal-like answer, or 0 for several.
        self._givers: LRUCache[str, dict[str, int] | None] = LRUCache(_HOSTS)  # None once a control has cleared it.

    def try_blocked_hosts(self) -> None:
        """Each gets one request at the start of a run."""
        for host, answer in self._blocked.items():
            if control := self._control_for(host, _Streak(answer)):
                self._store.urls.send_control(control, self._tier)

    def note(self, results: Sequence[FetchResult], doubtful: Mapping[int, FetchResult]) -> list[FetchResult]:
        """Takes results that have been stored. Returns the doubtful revisits that can now be believed."""
        believed: list[FetchResult] = []
        for result in results:
            record = result.lease.record
            if not result.reply.status or not result.outcome.sent or (result.transient and not result.answer):
                continue
            streak = self._streaks.setdefault(record.host, _Streak())
            if record.redirects and record.purpose == FetchPurpose.VISIT and result.page and _is_wall(result):
                self._doubt_redirects_to(record)
            if record.purpose == FetchPurpose.CONTROL:
                believed += self._note_control(record.host, streak, result)
            elif record.redirects and redirect_answer(record.url) == streak.answer:
                streak.landings.append(result.lease)
            elif record.purpose in _WATCHED:
                believed += self._note_answer(record.host, result, doubtful.get(record.id))
        return believed

    def conclude(self) -> list[FetchResult]:
        """No more evidence will come in this run."""
        ended = [(streak, self._end(streak)) for streak in list(self._streaks.values())]
        alike = Counter(result.answer for _, doubtful in ended for result in doubtful)
        any_served = any(streak.has_served for streak, _ in ended)

        def is_plausible(streak: _Streak, doubtful: list[FetchResult]) -> bool:
            if streak.answer != NOT_FOUND:  # Different pages do not turn into the same one, on any hosts.
                return alike[streak.answer] < (_ALL_AT_ONCE if streak.answer.startswith(REDIRECT_TO) else 2)
            return streak.has_served or (len(doubtful) if any_served else alike[NOT_FOUND]) < _ALL_AT_ONCE

        return [result for streak, doubtful in ended if is_plausible(streak, doubtful) for result in doubtful]

    def _note_answer(self, host: str, result: FetchResult, doubtful: FetchResult | None) -> list[FetchResult]:
        streak, record, believed = self._streaks[host], result.lease.record, []
        if not result.answer or result.answer != streak.answer:
            believed = self._end(streak)
            gone = result.answer == NOT_FOUND or result.reply.status in (301, 308)
            self._streaks[host] = streak = _Streak(
                result.answer,
                needed=_DEAD_LINKS_IN_A_ROW if gone else _IN_A_ROW,
                good_page=streak.last_page or streak.good_page,
                looks_like_refusal=looks_like_refusal(result),
            )
            if (result.page or result.outcome == Outcome.UNCHANGED) and not (doubtful or streak.looks_like_refusal):
                streak.last_page = record.id
        if host in self._blocked and self._blocked[host] != result.answer:
            self._unblock(host)
        if not result.answer:
            return believed
        streak.is_wall |= _is_wall(result)
        if record.parent in streak.leases and not streak.is_wall:
            streak.leads_on, streak.looks_like_refusal = True, False
        if looks_like_refusal(result):
            self._count_refusal(result.lease, result.answer, streak)
        elif result.page and record.purpose == FetchPurpose.VISIT and len(result.page.document.text) < _NOTICE_CHARS:
            self._count_notice(record, result.answer)
        streak.leases.setdefault(record.id, result.lease)
        streak.doubtful += [doubtful] if doubtful and not self._hides_stored_page(doubtful) else []
        if host in self._blocked:
            self._block(host, streak, result.answer)
        elif len(streak.leases) >= streak.needed and not streak.control_sent:
            believed += self._test(host, streak, result)
        return believed

    def _count_refusal(self, lease: Lease, answer: str, streak: _Streak) -> None:
        """Such an answer was stored as provisional. It stays so if another URL, on any host, has got it too."""
        identity = lease.record.id
        first = self._lone.setdefault(answer, 0 if answer in self._blocked.values() else identity)
        if not streak.looks_like_refusal:
            self._trust(streak, [lease])
        elif first not in (0, identity):
            self._lone[answer] = 0
            self._store.urls.set_provisional([first], True)

    def _trust(self, streak: _Streak, leases: Collection[Lease]) -> None:
        """Takes these answers for final, unless they are a wall, or a page that has yet to come a second time."""
        if not streak.is_wall:
            at_once = streak.leads_on or not streak.answer.startswith(SAME_PAGE)
            self._store.urls.set_provisional([one.record.id for one in leases if at_once or _is_repeat(one)], False)

    def _doubt_redirects_to(self, wall: UrlRecord) -> None:
        self._streaks[wall.host].is_wall |= self._streaks[wall.host].answer == redirect_answer(wall.url)
        self._lone[redirect_answer(wall.url)] = 0
        self._store.urls.set_provisional(map(url_id, self._store.urls.aliases([wall.id])[wall.id]), True)

    def _hides_stored_page(self, revisit: FetchResult) -> bool:
        old = self._store.pages.get(revisit.lease.record.id) if revisit.page and _is_wall(revisit) else None
        return old is not None and not reads_like_wall(old.document, links=0)

    def _count_notice(self, record: UrlRecord, answer: str) -> None:
        """A longer notice is told by the different addresses that give it, on any hosts and in any order."""
        givers = self._givers.setdefault(answer, {})
        if givers is None:
            return
        givers[record.url.partition("?")[0].removesuffix("index.html").rstrip("/")] = record.id
        if len(givers) >= _ALL_AT_ONCE:
            self._store.urls.set_provisional(givers.values() if len(givers) == _ALL_AT_ONCE else [record.id], True)

    def _test(self, host: str, streak: _Streak, result: FetchResult) -> list[FetchResult]:
        control = self._control_for(host, streak)
        if control and control.id not in streak.leases:
            streak.control_sent = True
            self._store.db.transact(lambda: self._store.urls.send_control(control, self._tier))
            return []
        shell = result.page is not None and result.page.document.script_shell
        if control or streak.doubtful or (streak.looks_like_refusal and not shell):
            self._block(host, streak, streak.answer)
            return []
        return self._acquit(streak)

    def _note_control(self, host: str, streak: _Streak, result: FetchResult) -> list[FetchResult]:
        suspected = streak.answer if streak.control_sent else self._blocked.get(host)
        if suspected and result.answer == suspected:
            self._block(host, streak, suspected)
            return []
        self._unblock(host)
        return self._acquit(streak) if streak.control_sent else []

    def _control_for(self, host: str, streak: _Streak) -> UrlRecord | None:
        for identity in (streak.good_page, self._store.hosts.first_page(host)):
            page = self._store.pages.get(identity) if identity else None
            if page and not page.gone and not page.script_shell and page_answer(page.document) != streak.answer:
                return page.record
        return None

    def _acquit(self, streak: _Streak) -> list[FetchResult]:
        believed = streak.doubtful
        if streak.leads_on or all(map(_is_repeat, streak.leases.values())):
            self._givers[streak.answer] = None
        self._trust(streak, streak.leases.values())
        streak.leases, streak.landings, streak.doubtful = {}, [], []
        streak.control_sent = streak.looks_like_refusal = False
        streak.needed = min(4 * streak.needed, _MOST_IN_A_ROW)
        return believed

    def _end(self, streak: _Streak) -> list[FetchResult]:
        """A streak has ended without a control."""
        if streak.leases and self._lone.get(streak.answer) in streak.leases:
            self._trust(streak, streak.leases.values())
        doubtful, streak.leases, streak.doubtful = streak.doubtful, {}, []
        # Different pages do not turn into the same one.
        return [] if len(doubtful) > 1 and streak.answer.startswith(SAME_PAGE) else doubtful

    def _block(self, host: str, streak: _Streak, answer: str) -> None:
        store, leases = self._store, list(streak.leases.values())
        if not self._control_for(host, streak):
            leases = [lease._replace(score=_UNPROVEN * lease.score) for lease in leases]
        false_pages = [
            lease.record.id for lease in (*leases, *streak.landings) if lease.record.purpose == FetchPurpose.VISIT
        ]

        def block() -> None:
            for identity in false_pages:
                store.pages.remove(identity)
            store.urls.take_back(leases)
            # A site that has really lost its pages must be able to say so on later visits.
            store.hosts.block(host, "" if answer == NOT_FOUND else answer, in_words(answer), _PAUSE)

        store.db.transact(block)
        for identity in false_pages:
            self._crawl.learner.memory.pages.pop(identity, None)
        if host not in self._blocked:
            warn(f"leaving {host} alone for now: {in_words(answer)}. Its URLs are kept.")
        self._blocked[host] = answer
        self._streaks[host] = _Streak(good_page=streak.good_page)

    def _unblock(self, host: str) -> None:
        if self._blocked.pop(host, None):
            self._store.hosts.unblock(host)


def _is_repeat(lease: Lease) -> bool:
    return lease.asked_before and not lease.attempts


def _is_wall(result: FetchResult) -> bool:
    if result.page:
        return reads_like_wall(result.page.document, len(result.page.links))
    redirected = result.outcome == Outcome.REDIRECT
    return redirected and is_checkpoint(result.detail) and not is_checkpoint(result.lease.record.url)


def looks_like_refusal(result: FetchResult) -> bool:
    if _is_wall(result):
        return True
    if result.page:
        return len(result.page.document.text) < PLACEHOLDER_CHARS // 2 and len(result.page.links) < 3
    return result.reply.status in (*REFUSING, *TEMPORARY_REDIRECTS) or (
        result.outcome == Outcome.UNWANTED and bool(result.answer)
    )
