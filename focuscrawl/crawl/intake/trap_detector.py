"""Keep count of which URL patterns still yield new text, and cut off those that do not."""

import random
from collections import Counter
from urllib.parse import unquote

from cachetools import LRUCache

from focuscrawl.core.records import AnalysedPage, PatternYield, UrlRecord
from focuscrawl.focus.gating import traps
from focuscrawl.focus.gating.gate import IDLE_PARAMETER, STALE_PATTERN, Gate
from focuscrawl.focus.gating.novelty import NoveltyFilter
from focuscrawl.store import Store
from focuscrawl.web.locating.listing_urls import listing_url
from focuscrawl.web.locating.urls import LIKELY_SESSION, host_of, path_of, url_id

_REMEMBERED_INDEXES = 10_000
_REQUESTS_BETWEEN_TRIALS = 100
_PARAMETER_TRIALS = frozenset(30 * 3**n for n in range(12))  # Which uses of an idle parameter are fetched after all.

Yields = list[tuple[str, PatternYield]]


class TrapDetector:
    def __init__(self, store: Store, gate: Gate) -> None:
        self._store, self._gate = store, gate
        self._novelty = NoveltyFilter()
        self._credited: LRUCache[int, bool] = LRUCache(_REMEMBERED_INDEXES)
        self._wider: LRUCache[str, list[str]] = LRUCache(_REMEMBERED_INDEXES)
        self._guessed: LRUCache[int, tuple[str, int, str]] = LRUCache(_REMEMBERED_INDEXES)
        self._tried_in: LRUCache[tuple[str, str], bool] = LRUCache(_REMEMBERED_INDEXES)
        self._dropped: Counter[str] = Counter()
        self._trial_at = 0

    def of_page(self, record: UrlRecord, page: AnalysedPage, original: int | None) -> Yields:
        """`original` is the stored page that this one repeats."""
        if original:
            return self._of_idle_parameters(record, original) or self.of_nothing(record)
        if page.document.judged_by == "text" and not self._novelty.is_new(page.fingerprint.shingles, record.host):
            return self.of_nothing(record)
        patterns = traps.patterns_of(record.url)
        index = [pattern for pattern in self._index_patterns(record.parent) if pattern not in patterns]
        fresh = [*patterns, *self._telling_parameters(record)]
        return [(pattern, PatternYield.FRESH) for pattern in fresh] + [(p, PatternYield.LED_ON) for p in index]

    def of_nothing(self, record: UrlRecord) -> Yields:
        patterns = traps.patterns_of(record.url)
        self._wider.update((pattern, patterns[number + 1 :]) for number, pattern in enumerate(patterns))
        return [(pattern, PatternYield.STALE) for pattern in patterns]

    def of_redirect(self, record: UrlRecord, target: str) -> Yields:
        """A share link only hands its own page's address to another site."""
        address, parameters = record.url.partition("?")[0], traps.parameters_of(record.url)
        if not parameters or host_of(target) == record.host or len(path := unquote(path_of(address))) < 2:
            return []
        shares = path in unquote(target.partition("?")[2])
        return [(traps.parameter_keys(record.host, p)[0], PatternYield.STALE) for p in parameters if shares]

    def without_idle_parameters(self, record: UrlRecord) -> str:
        gate, idle = self._gate, []
        if "?" not in record.url or not record.depth or record.redirects:
            return record.url
        for parameter in traps.parameters_of(record.url):
            key = min(gate.cut_patterns.intersection(traps.parameter_keys(record.host, parameter)), default="")
            if key and gate.finds_traps:
                self._dropped[key] += 1
                due = self._dropped[key] in _PARAMETER_TRIALS
                idle += [] if due or self._may_matter_here(record, parameter) else [parameter]
            elif LIKELY_SESSION.match(parameter) and self._may_drop_session(record, parameter):
                idle.append(parameter)
        return traps.without(record.url, idle) if idle else record.url

    def put_back_session(self, record: UrlRecord) -> list[tuple[str, float]]:
        """This URL gave no page of its own. If it had lost a parameter to a guess, its host needs that one."""
        if record.id not in self._guessed:
            return []
        self._store.history.count_yields([(self._guessed[record.id][0], PatternYield.FRESH)])
        return self._store.urls.revive([IDLE_PARAMETER])

    def _may_matter_here(self, record: UrlRecord, parameter: str) -> bool:
        """What changes nothing on a site's articles may turn the pages of its lists, or pick a script's page."""
        bare_url, name = traps.without(record.url, [parameter]), traps.parameter_keys(record.host, parameter)[1]
        if listing_url(record.url).number > max(1, listing_url(bare_url).number):
            return True
        bare = self._store.urls.get(url_id(bare_url))
        if bare is None or bare.state != "done":
            return False
        place = name, next(pattern for pattern in traps.patterns_of(bare_url) if pattern.endswith("*"))
        untried, self._tried_in[place] = place not in self._tried_in, True
        return untried or not (bare.alias_of or self._store.fingerprints.minhash(bare.record.id) is not None)

    def _may_drop_session(self, record: UrlRecord, parameter: str) -> bool:
        name, bare = traps.parameter_keys(record.host, parameter)[1], url_id(traps.without(record.url, [parameter]))
        if self._store.history.has_yielded(name):
            return False
        # A session has one id, so two on one page, for the same URL, are worth one try.
        rival = self._guessed.get(bare)
        if rival and rival[1] == record.parent and rival[2] != parameter and not self._dropped[name]:
            self._dropped[name] += 1
            return False
        stored = self._store.urls.get(bare)
        if stored and stored.state == "done" and not stored.alias_of and self._store.fingerprints.minhash(bare) is None:
            return False
        self._guessed[bare] = name, record.parent, parameter
        return True

    def try_a_cut(self, sent: int) -> None:
        """Now and then, let one refused URL through. If it has new text, its pattern opens again."""
        if self._gate.cut_patterns and sent >= self._trial_at:
            near = random.Random(self._store.history.last_seq()).getrandbits(63)
            if identity := self._store.db.transact(lambda: self._store.urls.revive_one(STALE_PATTERN, near)):
                self._gate.trials.add(identity)
        if sent >= self._trial_at or not self._gate.cut_patterns:
            self._trial_at = sent + _REQUESTS_BETWEEN_TRIALS

    def try_cuts_of(self, provisional: list[str]) -> None:
        """A wall in front of many pages looks like a trap, so one of its URLs is let through for each cut."""
        cut = self._gate.cut_patterns
        trials = {pattern: url for url in sorted(provisional) for pattern in cut.intersection(traps.patterns_of(url))}
        self._gate.trials.update(map(url_id, trials.values()))

    def count(self, yields: Yields) -> list[tuple[str, float]]:
        """Returns the offers for Urls.raise_host_priority."""
        history, reopened = self._store.history, False
        counts = history.count_yields(yields)
        # Each value of a parameter counts once against its name.
        values = [key for key, fresh, stale, _ in counts if " " in key and "=" in key and (fresh, stale) == (0, 1)]
        counts += history.count_yields([(key.partition("=")[0], PatternYield.STALE) for key in values])
        for pattern, fresh, stale_run, was_cut in counts:
            exhausted = traps.exhausted(pattern, fresh, stale_run)
            if exhausted and not was_cut:
                history.set_cut(pattern, True)
                history.forget_stale_runs(self._wider.get(pattern, ()))  # The narrow pattern explains them.
                self._gate.cut_patterns.add(pattern)
            elif fresh == 1 and not was_cut and self._dropped[pattern]:  # The try of a session id gave a page.
                reopened = True
            elif was_cut and not exhausted:
                history.set_cut(pattern, False)
                self._gate.cut_patterns.discard(pattern)
                reopened = True
        return self._store.urls.revive([STALE_PATTERN, IDLE_PARAMETER]) if reopened else []

    def _of_idle_parameters(self, record: UrlRecord, original: int) -> Yields:
        """Those that one of two URLs of the same page has on top of the other's."""
        stored = self._store.urls.get(original)
        if stored is None or stored.record.url.partition("?")[0] != record.url.partition("?")[0]:
            return []
        fewer, more = sorted((set(traps.parameters_of(r.url)) for r in (record, stored.record)), key=len)
        extra = sorted(more - fewer) if fewer < more else []
        return [(traps.parameter_keys(record.host, parameter)[0], PatternYield.STALE) for parameter in extra]

    def _telling_parameters(self, record: UrlRecord) -> list[str]:
        """The keys of a new page's parameters, unless the URL without one may still prove to be the same page."""
        keys: list[str] = []
        for parameter in traps.parameters_of(record.url):
            with_value, name = traps.parameter_keys(record.host, parameter)
            bare = self._store.urls.get(url_id(traps.without(record.url, [parameter])))
            if bare is None or (bare.state == "done" and not bare.alias_of):
                keys += [name, with_value] if with_value in self._gate.cut_patterns else [name]
        return keys

    def _index_patterns(self, parent: int) -> list[str]:
        """A list with no words of its own is no trap if it leads to new text. Each list gets that credit once."""
        if parent in self._credited:
            return []
        self._credited[parent] = True
        stored = self._store.urls.get(parent)
        return traps.patterns_of(stored.record.url) if stored else []
