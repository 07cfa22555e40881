"""Apply a batch of results to the store: end their leases, judge their pages, and queue their links."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.crawl.arguments import Options
from focuscrawl.crawl.duplicates import Duplicates
from focuscrawl.crawl.linking import Batch, Linking, Sighting
from focuscrawl.crawl.reader import with_context
from focuscrawl.crawl.rendering import RenderPolicy
from focuscrawl.crawl.revisiting import Finding, finding_of
from focuscrawl.crawl.start import Start
from focuscrawl.crawl.yields import Yields
from focuscrawl.focus import evidence
from focuscrawl.focus.evidence import Referrer
from focuscrawl.focus.gates import UNREACHABLE, Gate
from focuscrawl.focus.learner import visit_of
from focuscrawl.records import Errand, Lead, Link, Outcome, Page, Result, Tier
from focuscrawl.store.frontier import Frontier
from focuscrawl.web.fingerprints import similarity
from focuscrawl.web.sitemaps import INDEX_PLACE
from focuscrawl.web.urls import origin_of

_NEUTRAL = 0.1  # The score of a source that says nothing for or against its links, such as a sitemap.
_REWRITTEN = 0.3  # A page that keeps less of its text than this is judged afresh.


class Intake:
    def __init__(
        self, start: Start, frontier: Frontier, gate: Gate, options: Options, run: int, refresh_allowance: int | None
    ) -> None:
        self._store, self._learner, self._frontier, self._gate = start.store, start.learner, frontier, gate
        self._analyst, self._options, self._run = start.learner.knowledge.analyst, options, run
        self._refreshing = refresh_allowance is not None
        self._yields = Yields(start.store, gate)
        self._duplicates = Duplicates(start.store)
        self._linking = Linking(start.store, start.learner, gate, refresh_allowance)
        self.rendering = RenderPolicy(start.choices["render"] != "off", start.learner.knowledge.warn)

    def absorb(self, results: Sequence[Result]) -> list[tuple[str, float]]:
        """Call this inside a transaction. Returns the offers for Leads.advertise."""
        batch = Batch()
        held = [result for result in results if not self._store.db.shared or self._frontier.holds(result.lease)]
        held = [self._spare_the_host(result) if result.outcome == Outcome.HOST_CLOSED else result for result in held]
        for result in held:
            self._settle(result, batch)
        self._judge(batch)
        self._linking.queue(batch)
        batch.offers += self._yields.count(batch.yields)
        for result in sorted(held, key=lambda result: result.lease.lead.host):
            self._frontier.release(result)
        return batch.offers

    def refusal(self, lead: Lead) -> str:
        """The last check before a fetch. A folded URL hands its place to the same URL on the domain name."""
        if lead.errand == Errand.VISIT and (url := self._duplicates.folded(lead.url)) != lead.url:
            named = evidence.redirected(lead, self._analyst.clue(Link(url)), lead.reach)._replace(tier=lead.tier)
            batch = Batch(direct=[named])
            self._linking.queue(batch)
            self._store.leads.advertise(batch.offers)
            self._store.leads.alias(lead.id, named.id, "")
            return "address of a known domain"
        return self._gate.refusal(lead)

    def _spare_the_host(self, result: Result) -> Result:
        """A dead port or scheme must not close a host that has work on another. Its URLs wait for the next run."""
        lead = result.lease.lead
        queued = [entry.lead for entry in self._store.leads.best_of(lead.host, 500)]
        dead = [other for other in queued if origin_of(other.url) == origin_of(lead.url)]
        if len(dead) == len(queued) or result.reply.status:
            return result
        for other in dead:
            self._store.leads.park(other.id, UNREACHABLE)
        return result._replace(outcome=Outcome.REFUSED, detail=UNREACHABLE)

    def _settle(self, result: Result, batch: Batch) -> None:
        lead = result.lease.lead
        if self._options.focus_sitemaps and not self._refreshing:
            sitemaps = [self._analyst.clue(Link(url)) for url in result.sitemaps]
            self._linking.add_sitemaps(lead, result.zone, sitemaps, batch)
        if result.kind:
            self._learner.ranker.observe_kind(lead, result.kind, result.reply.header("content-type"))
        if lead.errand == Errand.RENDER and not result.page and (result.outcome.sent or result.detail):
            self.rendering.note_failure(result.detail)
        retries = self._options.retry_times if self._options.retry_enabled and lead.errand != Errand.REVISIT else 0
        if result.outcome == Outcome.REFUSED:
            self._store.revisits.postpone(lead.id)
            self._store.leads.park(lead.id, "" if lead.errand == Errand.RENDER else result.detail)
        elif not result.outcome.sent or (result.transient and result.lease.attempts < retries):
            self._put_back(result, batch)
        elif lead.errand == Errand.REVISIT or (lead.errand == Errand.RENDER and lead.tier == Tier.REVISIT):
            self._settle_revisit(result, batch)
        elif result.page:
            self._settle_page(result, result.page, batch)
        else:
            self._settle_other(result, batch)

    def _put_back(self, result: Result, batch: Batch) -> None:
        lease, sent = result.lease, result.outcome.sent
        if sent:
            self._store.history.record(self._run, result)
        priority = lease.lead.tier + lease.score * (0.5 if sent else 1)
        self._store.leads.requeue(lease.lead.id, priority, lease.attempts + sent)
        batch.offers.append((lease.lead.host, priority))

    def _settle_other(self, result: Result, batch: Batch) -> None:
        lead, seq = result.lease.lead, self._store.history.record(self._run, result)
        self._store.leads.close(lead.id)
        if lead.errand == Errand.RENDER:  # The plain page stands.
            return
        if result.outcome == Outcome.REDIRECT:
            self._linking.follow_redirect(result, batch)
        elif result.outcome == Outcome.SITEMAP:
            self._store.revisits.hint(result.modified_hints)
            self._linking.add_sitemaps(
                lead, result.zone, [c for c in result.clues if c.link.place == INDEX_PLACE], batch
            )
            clues = [clue for clue in result.clues if clue.link.place != INDEX_PLACE]
            referrer = Referrer(lead._replace(barren=0), _NEUTRAL, seq, len(clues), result.zone)
            batch.sightings.append(Sighting(referrer, clues, only_new=True))
        else:
            self._learner.ranker.observe_failure(lead)
            if result.outcome == Outcome.SOFT_404:
                batch.yields += self._yields.of_nothing(lead)

    def _settle_page(self, result: Result, page: Page, batch: Batch) -> None:
        store, lead = self._store, result.lease.lead
        original = self._duplicates.original_of(lead, page)
        seq = store.history.record(self._run, result._replace(outcome=Outcome.DUPLICATE) if original else result)
        store.leads.close(lead.id, original)
        if lead.errand == Errand.RENDER:
            self.rendering.note_render(lead, page.document, store.pages.get(lead.id))
        if self.rendering.wants(lead, page.document):
            self._render(lead, Tier.FRESH if lead.tier >= Tier.SPARE else Tier.FOLLOW_UP, batch)
        else:
            batch.yields += self._yields.of_page(lead, page, bool(original))
        if original:
            store.pages.remove(lead.id)  # Its shell, if this was a render.
            known = self._learner.memory.visits.get(original)
            referrer = Referrer(lead, known.score if known else _NEUTRAL, seq, len(page.clues), result.zone)
            batch.sightings.append(Sighting(referrer, page.clues, only_new=True))
        else:
            self._keep(result, page, seq, batch)
            if self._refreshing:
                store.revisits.note_change(lead.id, "new")
        if lead.tier == Tier.EXAMPLE:
            store.pages.label(original or lead.id, True, example=True)

    def _settle_revisit(self, result: Result, batch: Batch) -> None:
        store, lead, page = self._store, result.lease.lead, result.page
        old = store.pages.get(lead.id)
        finding, summary = finding_of(result, old) if old else (Finding.UNKNOWN, "")
        seq = store.history.record(
            self._run, result._replace(outcome=Outcome.UNCHANGED) if finding == Finding.SAME else result
        )
        store.leads.close(lead.id)
        if old is None or finding in (Finding.UNKNOWN, Finding.SHELL):
            store.revisits.postpone(lead.id)
            if finding == Finding.SHELL and self.rendering.enabled and lead.errand == Errand.REVISIT:
                self._render(lead, Tier.REVISIT, batch)
            return
        collected = old.on_topic and old.exportable and not old.gone
        store.revisits.record_check(lead.id, finding != Finding.SAME and not old.gone, result.reply)
        if finding in (Finding.GONE, Finding.MOVED):
            store.revisits.mark_gone(lead.id)
            if collected:
                store.revisits.note_change(lead.id, "gone", summary)
            if finding == Finding.MOVED:
                self._linking.follow_redirect(result, batch)
        elif page and finding == Finding.CHANGED:
            if similarity(store.pages.minhash(lead.id) or b"", page.sketch.minhash) < _REWRITTEN:
                store.pages.reopen_verdict(lead.id)
            self._keep(result, page, seq, batch, self._options.focus_keep_versions, bool(old.exportable))
            store.revisits.note_change(lead.id, *(("changed", summary) if collected else ("new", "")))
        elif page:  # A hub's links can change while its main text does not.
            referrer = Referrer(lead, old.score, seq, len(page.clues), result.zone)
            batch.sightings.append(Sighting(referrer, page.clues, only_new=True))

    def _keep(
        self, result: Result, page: Page, seq: int, batch: Batch, versions: int = 0, wanted: bool = False
    ) -> None:
        lead, document, languages = result.lease.lead, page.document, self._analyst.topic.languages
        wanted |= document.kind in self._gate.media and (not languages or document.language in (*languages, ""))
        outlinks = np.array([clue.id for clue in page.clues], "<i8")
        self._store.pages.put(result, seq, wanted, outlinks.tobytes(), versions)
        self._duplicates.register(lead, page)
        visit = visit_of(lead, with_context(document, lead), page.bag, outlinks)
        if earlier := self._learner.memory.visits.get(lead.id):
            visit.label, visit.example = earlier.label, earlier.example
        referrer = Referrer(lead, 0.0, seq, len(page.clues), result.zone)
        batch.sightings.append(Sighting(referrer, page.clues, lead.errand == Errand.REVISIT, visit))

    def _render(self, lead: Lead, tier: Tier, batch: Batch) -> None:
        self._store.leads.send_again(Errand.RENDER, tier, [(lead.id, 1.0)])
        batch.offers.append((lead.host, tier + 1.0))

    def _judge(self, batch: Batch) -> None:
        visits = [sighting.visit for sighting in batch.sightings if sighting.visit]
        self._learner.observe(visits)
        self._store.pages.judge([(visit.id, visit.score) for visit in visits])
        for sighting in batch.sightings:
            if sighting.visit:
                sighting.referrer = sighting.referrer._replace(score=sighting.visit.score)
