"""Apply a batch of results to the store: end their leases, judge their pages, and queue their links."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from focuscrawl.crawl.arguments import Options
from focuscrawl.crawl.duplicates import CANONICAL, Duplicates
from focuscrawl.crawl.reader import with_context
from focuscrawl.crawl.rendering import RenderPolicy
from focuscrawl.focus import evidence, traps
from focuscrawl.focus.changes import difference
from focuscrawl.focus.evidence import Referrer
from focuscrawl.focus.gates import Gate
from focuscrawl.focus.learner import ON_TOPIC, Learner, visit_of
from focuscrawl.focus.memory import Visit
from focuscrawl.records import Clue, Errand, Lead, Link, Outcome, Result, Tier
from focuscrawl.store import Store
from focuscrawl.store.frontier import Frontier
from focuscrawl.store.leads import Known
from focuscrawl.web.robots import ROBOTS_REFUSAL
from focuscrawl.web.sitemaps import INDEX_PLACE

_GONE = (404, 410)
_LISTED_SCORE = 0.1  # A sitemap says nothing for or against its pages.
_PROMISING = 0.25  # A refresh follows a new link before its revisits only if the link scores this well.
_SITEMAP_PRIORITY = {True: 0.7, False: 0.2}  # By whether a seed led to the host.
_MAX_SITEMAPS = 200


@dataclass
class _Sighting:
    """The links of one page."""

    referrer: Referrer
    clues: Sequence[Clue]
    only_new: bool = False  # The page is no fresh witness, so links already known gain nothing from it.
    visit: Visit | None = None


@dataclass
class _Batch:
    sightings: list[_Sighting] = field(default_factory=list)
    direct: list[Lead] = field(default_factory=list)  # Redirect targets and sitemaps.
    offers: list[tuple[str, float]] = field(default_factory=list)
    yields: list[tuple[str, bool]] = field(default_factory=list)


class Intake:
    def __init__(
        self, store: Store, frontier: Frontier, learner: Learner, gate: Gate, options: Options, run: int, render: bool
    ) -> None:
        self._store, self._frontier, self._learner, self._gate = store, frontier, learner, gate
        self._options, self._run = options, run
        self._novelty = traps.Novelty()
        self.duplicates = Duplicates(store)
        self.rendering = RenderPolicy(render, learner.knowledge.warn)
        self.refreshing = False

    def absorb(self, results: Sequence[Result]) -> list[tuple[str, float]]:
        """Call this inside a transaction. Returns the offers for Leads.advertise."""
        batch = _Batch()
        held = [result for result in results if self._frontier.holds(result.lease)]
        for result in held:
            self._settle(result, batch)
        self._judge(batch)
        self._queue_links(batch)
        for pattern, fresh, stale_run in self._store.history.count_yields(batch.yields):
            if traps.exhausted(pattern, fresh, stale_run):
                self._store.history.cut(pattern)
                self._gate.cut_patterns.add(pattern)
        for result in sorted(held, key=lambda result: result.lease.lead.host):
            self._frontier.release(result)
        return batch.offers

    def refusal(self, lead: Lead) -> str:
        """The last check before a fetch. A folded URL hands its place to the same URL on the domain name."""
        if lead.errand == Errand.VISIT and (url := self.duplicates.folded(lead.url)) != lead.url:
            batch = _Batch(direct=[evidence.redirected(lead, self._clue(url), lead.reach)._replace(tier=lead.tier)])
            self._queue_links(batch)
            self._store.leads.advertise(batch.offers)
            self._store.leads.alias(lead.id, batch.direct[0].id, "")
            return "address of a known domain"
        return self._gate.refusal(lead)

    def _settle(self, result: Result, batch: _Batch) -> None:
        lease, leads = result.lease, self._store.leads
        lead = lease.lead
        if self._options.focus_sitemaps and not self.refreshing:
            self._add_sitemaps(lead, result.zone, [self._clue(url) for url in result.sitemaps], batch)
        if result.outcome == Outcome.REFUSED and lead.errand == Errand.RENDER:
            self.rendering.note_failure(result.detail)
            return leads.close(lead.id)
        if result.outcome == Outcome.REFUSED:
            if lead.errand == Errand.REVISIT:
                self._store.revisits.postpone(lead.id)
            return leads.park(lead.id, result.detail)
        retries = self._options.retry_times if self._options.retry_enabled and lead.errand != Errand.REVISIT else 0
        if not result.outcome.sent or (result.transient and lease.attempts < retries):
            if result.outcome.sent:
                self._store.history.record(self._run, result)
            priority = lead.tier + lease.score * (0.5 if result.outcome.sent else 1)
            leads.requeue(lead.id, priority, lease.attempts + result.outcome.sent)
            return batch.offers.append((lead.host, priority))
        if result.kind:
            self._learner.ranker.observe_kind(lead, result.kind, result.reply.header("content-type"))
        if lead.errand == Errand.REVISIT or (lead.errand == Errand.RENDER and lead.tier == Tier.REVISIT):
            return self._settle_revisit(result, batch)
        if result.page:
            return self._settle_page(result, batch)
        seq = self._store.history.record(self._run, result)
        if lead.errand == Errand.RENDER:
            self.rendering.note_failure(result.detail)
            leads.close(lead.id)
        elif result.outcome == Outcome.REDIRECT:
            self._follow_redirect(result, batch)
        elif result.outcome == Outcome.SITEMAP:
            self._settle_listing(result, seq, batch)
        else:
            leads.close(lead.id)
            self._learner.ranker.observe_failure(lead)
            if result.outcome == Outcome.SOFT_404:
                batch.yields += [(pattern, False) for pattern in traps.patterns_of(lead.url)]
        return None

    def _settle_page(self, result: Result, batch: _Batch) -> None:
        assert result.page
        store, lead, page = self._store, result.lease.lead, result.page
        original = self.duplicates.original_of(lead, page)
        seq = store.history.record(self._run, result._replace(outcome=Outcome.DUPLICATE) if original else result)
        store.leads.close(lead.id, original)
        if lead.errand == Errand.RENDER:
            self.rendering.note_render(lead, page.document, store.pages.get(lead.id))
        if self.rendering.wants(lead, page.document):
            store.leads.send_again(Errand.RENDER, _follow_up_tier(lead), [(lead.id, result.lease.score)])
            batch.offers.append((lead.host, _follow_up_tier(lead) + result.lease.score))
        else:
            self._count_yield(result, bool(original), batch)
        if original:
            store.pages.remove(lead.id)  # Its shell, if this was a render.
            if lead.tier == Tier.EXAMPLE:
                store.pages.label(original, True, example=True)
            known = self._learner.memory.visits.get(original)
            referrer = Referrer(lead, known.score if known else _LISTED_SCORE, seq, len(page.clues), result.zone)
            batch.sightings.append(_Sighting(referrer, page.clues, only_new=True))
            return
        self._store_page(result, seq, batch, keep_versions=0)
        self.duplicates.register(lead, page)
        if lead.tier == Tier.EXAMPLE:
            store.pages.label(lead.id, True, example=True)
        if self.refreshing:
            store.revisits.note_change(lead.id, "new")

    def _store_page(self, result: Result, seq: int, batch: _Batch, keep_versions: int, kept: bool = False) -> None:
        assert result.page
        lead, page = result.lease.lead, result.page
        document, languages = page.document, self._learner.knowledge.analyst.topic.languages
        wanted = (kept or document.kind in self._gate.media) and (
            not languages or document.language in (*languages, "")
        )
        outlinks = np.array([clue.id for clue in page.clues], "<i8")
        has_content = bool(document.text) or document.kind != "html"
        self._store.pages.put(
            result, seq, wanted and has_content and not document.noindex, outlinks.tobytes(), keep_versions
        )
        visit = visit_of(lead, with_context(document, lead), page.bag, outlinks)
        if earlier := self._learner.memory.visits.get(lead.id):
            visit.label, visit.example = earlier.label, earlier.example
        referrer = Referrer(lead, 0.0, seq, len(page.clues), result.zone)
        batch.sightings.append(_Sighting(referrer, page.clues, lead.errand == Errand.REVISIT, visit))

    def _settle_revisit(self, result: Result, batch: _Batch) -> None:
        store, lead = self._store, result.lease.lead
        old = store.pages.get(lead.id)
        summary = ""
        if old and result.page:
            document = result.page.document
            by_bytes = document.judged_by != "text" and result.checksum != old.checksum
            summary = "the file changed" if by_bytes else difference(old.document.text, document.text)
            if not summary and not old.gone:
                result = result._replace(outcome=Outcome.UNCHANGED)
        seq = store.history.record(self._run, result)
        store.leads.close(lead.id)
        if old is None:
            return
        collected = old.on_topic and old.exportable and not old.gone
        withdrawn = result.page is not None and result.page.document.noindex and old.exportable
        if result.reply.status in _GONE or result.outcome == Outcome.SOFT_404 or withdrawn:
            store.revisits.record_check(lead.id, not old.gone, result.reply)
            store.revisits.mark_gone(lead.id)
            if collected:
                store.revisits.note_change(lead.id, "gone", "now noindex" if withdrawn else result.detail)
        elif result.outcome == Outcome.REDIRECT:
            store.revisits.postpone(lead.id)
            if result.reply.status not in (302, 303, 307):  # A temporary redirect is often a maintenance page.
                store.revisits.mark_gone(lead.id)
                self._follow_redirect(result, batch)
                if collected:
                    store.revisits.note_change(lead.id, "gone", f"moved to {result.detail}")
        elif result.page and result.page.document.script_shell and not old.script_shell:
            self._revisit_shell(result, batch)
        elif result.outcome == Outcome.PAGE:
            store.revisits.record_check(lead.id, True, result.reply)
            self._store_page(result, seq, batch, self._options.focus_keep_versions, kept=bool(old.exportable))
            assert result.page
            self.duplicates.register(lead, result.page)
            store.revisits.note_change(lead.id, *(("changed", summary) if collected else ("new", "")))
        elif result.outcome == Outcome.UNCHANGED:
            store.revisits.record_check(lead.id, False, result.reply)
            if result.page:  # A hub's links can change while its main text does not.
                referrer = Referrer(lead, old.score, seq, len(result.page.clues), result.zone)
                batch.sightings.append(_Sighting(referrer, result.page.clues, only_new=True))
        else:
            store.revisits.postpone(lead.id)

    def _revisit_shell(self, result: Result, batch: _Batch) -> None:
        """A plain fetch cannot tell whether a rendered page has changed."""
        lead = result.lease.lead
        self._store.revisits.postpone(lead.id)
        if self.rendering.enabled and lead.errand == Errand.REVISIT:
            self._store.leads.send_again(Errand.RENDER, Tier.REVISIT, [(lead.id, 1.0)])
            batch.offers.append((lead.host, Tier.REVISIT + 1.0))

    def _settle_listing(self, result: Result, seq: int, batch: _Batch) -> None:
        lead = result.lease.lead
        self._store.leads.close(lead.id)
        self._store.revisits.hint(result.modified_hints)
        self._add_sitemaps(lead, result.zone, [c for c in result.clues if c.link.place == INDEX_PLACE], batch)
        clues = [clue for clue in result.clues if clue.link.place != INDEX_PLACE]
        source = lead._replace(barren=0)
        batch.sightings.append(_Sighting(Referrer(source, _LISTED_SCORE, seq, len(clues), result.zone), clues, True))

    def _add_sitemaps(self, parent: Lead, zone: int, clues: Sequence[Clue], batch: _Batch) -> None:
        """A sitemap costs a request and is no page, so each further one is worth less. `relevance` holds its worth."""
        nested = parent.errand == Errand.SITEMAP and bool(clues) and clues[0].link.place == INDEX_PLACE
        worth = 0.9 * parent.relevance if nested else _SITEMAP_PRIORITY[parent.depth == 0]
        for number, clue in enumerate(clues[:_MAX_SITEMAPS]):
            lead = evidence.first_lead(clue, Tier.LINK, number, zone)._replace(errand=Errand.SITEMAP.value, depth=1)
            batch.direct.append(lead._replace(parent=parent.id, relevance=worth / (1 + number / 4)))

    def _follow_redirect(self, result: Result, batch: _Batch) -> None:
        lead, target = result.lease.lead, result.clues[0]
        if target.id == lead.id:
            return self._store.leads.close(lead.id)
        if lead.errand == Errand.REVISIT:
            lead = lead._replace(errand=Errand.VISIT.value, redirects=0)
        self._store.leads.close(lead.id, target.id)
        record = self._store.leads.get(target.id)
        if record and record.reason == CANONICAL:
            return None
        if lead.tier == Tier.EXAMPLE and record and record.state == "done":
            self._store.pages.label(target.id, True, example=True)
        if lead.depth == 0:
            self._widen_scope(target.host)
        batch.direct.append(evidence.redirected(lead, target, result.zone))
        return None

    def _widen_scope(self, host: str) -> None:
        """A seed that has moved is still a seed."""
        hosts = self._store.get("seed_hosts", [])
        if host not in hosts:
            self._store.put("seed_hosts", [*hosts, host])
            if self._gate.hosts is not None and not self._gate.subdomains:
                self._gate.hosts |= {host.removeprefix("www.")}

    def _count_yield(self, result: Result, duplicate: bool, batch: _Batch) -> None:
        assert result.page
        lead, page = result.lease.lead, result.page
        patterns = traps.patterns_of(lead.url)
        fresh = not duplicate and (
            page.document.judged_by != "text" or self._novelty.is_new(page.sketch.shingles, lead.host)
        )
        if not fresh and len(page.clues) >= 2:  # An index with no words of its own may still lead somewhere new.
            elsewhere = [clue.id for clue in page.clues[:200] if traps.patterns_of(clue.link.url)[-1] != patterns[-1]]
            known, done = self._store.leads.look_up(elsewhere)
            fresh = len(elsewhere) - len(known) - len(done) >= 3
        batch.yields += [(pattern, fresh) for pattern in patterns]

    def _judge(self, batch: _Batch) -> None:
        visits = [sighting.visit for sighting in batch.sightings if sighting.visit]
        self._learner.observe(visits)
        self._store.pages.judge([(visit.id, visit.score) for visit in visits])
        for sighting in batch.sightings:
            if sighting.visit:
                sighting.referrer = sighting.referrer._replace(score=sighting.visit.score)

    def _queue_links(self, batch: _Batch) -> None:
        ids = {clue.id for sighting in batch.sightings for clue in sighting.clues} | {lead.id for lead in batch.direct}
        if not ids:
            return
        known, done = self._store.leads.look_up(ids)
        changed: dict[int, Lead] = {}
        for sighting in batch.sightings:
            for position, clue in enumerate(sighting.clues):
                if clue.id in done:
                    continue
                earlier = changed.get(clue.id) or (known[clue.id].lead if clue.id in known else None)
                if earlier is None or not sighting.only_new:
                    changed[clue.id] = evidence.with_link(earlier, clue, position, sighting.referrer)
        for lead in batch.direct:
            if lead.id not in done:
                earlier = changed.get(lead.id) or (known[lead.id].lead if lead.id in known else None)
                changed[lead.id] = evidence.merged(earlier, lead) if earlier else lead
        leads = list(changed.values())
        entries = []
        for lead, priority in zip(leads, self._learner.priorities(leads), strict=True):
            before = known.get(lead.id)
            if self.refreshing and before is None and lead.tier < Tier.SPARE:
                score = priority - lead.tier
                parent = self._learner.memory.visits.get(lead.parent)
                promising = score >= _PROMISING or (parent is not None and parent.score >= ON_TOPIC and lead.hint == "")
                lead = lead._replace(tier=int(Tier.FRESH if promising else Tier.SPARE))
                priority = lead.tier + score
            entries.append(Known(lead, priority, self._reason_to_park(lead, before)))
        batch.offers += self._store.leads.put(entries)

    def _reason_to_park(self, lead: Lead, before: Known | None) -> str:
        if before and before.reason:
            resolved_private = before.reason.startswith("private") and lead.reach == before.lead.reach
            if resolved_private or before.reason in (ROBOTS_REFUSAL, CANONICAL):
                return before.reason
        elif before:
            return ""
        return self._gate.refusal(lead)

    def _clue(self, url: str) -> Clue:
        return self._learner.knowledge.analyst.clue(Link(url))


def _follow_up_tier(lead: Lead) -> Tier:
    return Tier.FRESH if lead.tier >= Tier.SPARE else Tier.FOLLOW_UP
