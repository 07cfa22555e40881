"""Store a fetched page: as a new one, as a duplicate, or as the next version of an old one."""

from focuscrawl.core.records import AnalysedPage, Document, FetchPurpose, FetchResult, Outcome, Tier, UrlRecord
from focuscrawl.crawl.intake.batch import Batch
from focuscrawl.crawl.intake.duplicates import DuplicateFinder
from focuscrawl.crawl.intake.link_queue import LinkQueuer
from focuscrawl.crawl.intake.parts import earlier_part
from focuscrawl.crawl.intake.rendering import RenderPolicy
from focuscrawl.crawl.intake.revisits import NO_CHANGE, RevisitFinding, finding_of
from focuscrawl.crawl.intake.site_templates import SiteTemplates
from focuscrawl.crawl.intake.trap_detector import TrapDetector
from focuscrawl.crawl.modes.mode import Mode
from focuscrawl.crawl.packed import unpack_template
from focuscrawl.crawl.start import OpenedCrawl
from focuscrawl.focus.evidence import NEUTRAL_SCORE, Referrer
from focuscrawl.focus.learner import PageLinks
from focuscrawl.learning.rereading import read_again
from focuscrawl.store.pages import StoredPage
from focuscrawl.web.answers import PLACEHOLDER_CHARS
from focuscrawl.web.documents import MAX_PDF_PAGES, MAX_TEXT_CHARS
from focuscrawl.web.fingerprints import similarity
from focuscrawl.web.html.links import MAX_LINKS
from focuscrawl.web.reading import with_headers

_REWRITTEN = 0.3  # A page that keeps less of its text than this is judged afresh.
_LONGEST_DOUBT = 7 * 86400.0
_LIMITS = {"text": f"{MAX_TEXT_CHARS:,} characters or {MAX_PDF_PAGES} pages", "links": f"{MAX_LINKS:,} links"}


class PageKeeper:
    def __init__(self, crawl: OpenedCrawl, mode: Mode, links: LinkQueuer, traps: TrapDetector) -> None:
        self._crawl, self._store, self._mode, self._links, self._traps = crawl, crawl.store, mode, links, traps
        self.duplicates = DuplicateFinder(crawl.store)
        self.templates = SiteTemplates(crawl.store, crawl.learner)
        self.rendering = RenderPolicy(crawl.choices["render"] != "off", crawl.learner.context.warn)
        self._cuts_named: set[str] = set()

    def first_visit(self, result: FetchResult, page: AnalysedPage, batch: Batch) -> None:
        store, record = self._store, result.lease.record
        used = unpack_template(result.lease.template)
        page, used = self.templates.without_template(record, page, used), self.templates.of(record.host)
        original = self.duplicates.original_of(record, page)
        if not (original or page.document.script_shell):
            self.templates.learn(record, page, batch)
        page = self.templates.without_template(record, page, used)
        seq = store.history.record(self._crawl.run, result._replace(outcome=Outcome.DUPLICATE) if original else result)
        store.urls.close(record.id, original)
        if record.purpose == FetchPurpose.RENDER:
            plain = store.pages.get(record.id)
            batch.once(("render", record.id), lambda: self.rendering.note_render(record, page.document, plain))
        if self.rendering.wants(record, page.document):
            self._render(record, Tier.FRESH if record.tier >= Tier.SPARE else Tier.FOLLOW_UP, batch)
        else:
            batch.yields += batch.once(("yield", record.id), lambda: self._traps.of_page(record, page, original))
        if original:
            store.pages.remove(record.id)  # Its shell, if this was a render.
            known = self._crawl.learner.memory.pages.get(original)
            referrer = Referrer(record, known.score if known else NEUTRAL_SCORE, seq, len(page.links), result.zone)
            batch.found_links.append(PageLinks(referrer, page.links, only_new=True))
        else:
            self._keep(result, page, seq, batch)
            if earlier := earlier_part(store, record, page.document):
                store.verdicts.continues(record.id, earlier)
            self._mode.note_new_page(record.id)
        if record.tier == Tier.EXAMPLE:
            store.verdicts.label(original or record.id, True, example=True)

    def revisit(self, result: FetchResult, batch: Batch) -> None:
        store, record = self._store, result.lease.record
        old = self._stored(record.id)
        finding = finding_of(result, old, store.pages)[0] if old else RevisitFinding.UNKNOWN
        same = finding in NO_CHANGE
        seq = store.history.record(self._crawl.run, result._replace(outcome=Outcome.UNCHANGED) if same else result)
        store.urls.close(record.id)
        if old is None or finding in (RevisitFinding.UNKNOWN, RevisitFinding.SHELL):
            store.revisits.postpone(record.id)
            if finding == RevisitFinding.SHELL and self.rendering.enabled and record.purpose == FetchPurpose.REVISIT:
                self._render(record, Tier.REVISIT, batch)
        elif not self._is_drastic(result, old, finding):
            self._apply_finding(result, old, seq, batch)
        else:
            overdue = store.revisits.in_doubt_for(record.id) > _LONGEST_DOUBT
            if overdue and not result.page:
                return self._apply_finding(result, old, seq, batch)
            store.revisits.postpone(record.id)
            if overdue or not _is_placeholder(result, old):
                batch.doubtful[record.id] = result

    def believe(self, result: FetchResult, batch: Batch) -> None:
        """Apply a revisit that was in doubt."""
        if old := self._stored(result.lease.record.id):
            self._apply_finding(result, old, self._store.history.last_seq(), batch)

    def _stored(self, identity: int) -> StoredPage | None:
        """An earlier release read pages differently, and that difference is no change."""
        old = self._store.pages.get(identity)
        return old._replace(document=read_again(self._store, old)) if old and old.outdated else old

    def _is_drastic(self, result: FetchResult, old: StoredPage, finding: RevisitFinding) -> bool:
        """Whether a site that is turning us away would look like this."""
        if finding in NO_CHANGE or old.gone or not result.answer:
            return False
        return result.page is None or self._is_rewritten(old, result.page)

    def _is_rewritten(self, old: StoredPage, page: AnalysedPage) -> bool:
        return similarity(self._store.fingerprints.minhash(old.record.id) or b"", page.fingerprint.minhash) < _REWRITTEN

    def _apply_finding(self, result: FetchResult, old: StoredPage, seq: int, batch: Batch) -> None:
        store, record, page = self._store, result.lease.record, result.page
        finding, summary = finding_of(result, old, store.pages)
        same, collected = finding in NO_CHANGE, old.collected
        store.revisits.record_check(record.id, not same and not old.gone, result.reply)
        if finding == RevisitFinding.SAME:  # An owner can reserve a page without a change to its text.
            agent = self._crawl.options.robotstxt_user_agent.lower()
            store.pages.restrict(result, page.document if page else with_headers(old.document, result.reply, agent))
        if finding in (RevisitFinding.GONE, RevisitFinding.MOVED):
            store.revisits.mark_gone(record.id)
            if collected:
                store.revisits.note_change(record.id, "gone", summary)
            if finding == RevisitFinding.MOVED:
                self._links.follow_redirect(result, batch)
        elif page and finding in (RevisitFinding.CHANGED, RevisitFinding.RESTAMPED):
            if not same and self._is_rewritten(old, page):
                store.verdicts.reopen(record.id)
            if same:  # A ticking clock must not push the page's real versions out.
                store.pages.drop_latest_version(record.id)
            self._keep(result, page, seq, batch, self._crawl.options.focus_keep_versions, bool(old.exportable))
            if not collected:  # It is reported only if its new text is judged on topic.
                store.revisits.note_change(record.id, "new")
            elif not same:
                store.revisits.note_change(record.id, "changed", summary)
        elif page:  # A hub's links can change while its main text does not.
            referrer = Referrer(record, old.score, seq, len(page.links), result.zone)
            batch.found_links.append(PageLinks(referrer, page.links, only_new=True))

    def _keep(
        self, result: FetchResult, page: AnalysedPage, seq: int, batch: Batch, versions: int = 0, wanted: bool = False
    ) -> None:
        record, document = result.lease.record, page.document
        wanted |= document.kind in self._crawl.gate.media and self._crawl.topic.collects(document.language)
        self._store.pages.put(result._replace(page=page), seq, wanted, self._crawl.choices["listings"], versions)
        self.duplicates.register(record, page)
        if document.truncated:
            batch.once(("cut", record.id), lambda: self._warn_of_cut(document))
        links_of = self._crawl.learner.links_of
        batch.found_links.append(batch.once(("page", record.id), lambda: links_of(record, page, seq, result.zone)))

    def _warn_of_cut(self, document: Document) -> None:
        for part in sorted(set(document.truncated) - self._cuts_named):
            self._cuts_named.add(part)
            self._crawl.learner.context.warn(
                f"{document.url} has over {_LIMITS[part]}, and the rest is left out; `truncated` marks such items"
            )

    def _render(self, record: UrlRecord, tier: Tier, batch: Batch) -> None:
        self._store.urls.send_again(FetchPurpose.RENDER, tier, [(record.id, 1.0)])
        batch.offers.append((record.host, tier + 1.0))


def _is_placeholder(result: FetchResult, old: StoredPage) -> bool:
    """A few lines under another title, where there was a page."""
    new = result.page.document if result.page else None
    short = min(PLACEHOLDER_CHARS, len(old.document.text) / 2)
    return new is not None and len(new.text) < short and new.title != old.document.title
