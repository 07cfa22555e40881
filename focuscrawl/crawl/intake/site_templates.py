"""Keep each host's template, and take it out of the pages that were read before it was known."""

from focuscrawl.core.records import AnalysedPage, SiteTemplate, UrlRecord
from focuscrawl.crawl.intake.batch import Batch
from focuscrawl.focus.learner import Learner
from focuscrawl.focus.templates import TemplateLearner
from focuscrawl.focus.text.analysis import terms_of
from focuscrawl.store import Store
from focuscrawl.web.fingerprints import bands_of, fingerprint_of
from focuscrawl.web.template import for_judging


class SiteTemplates:
    def __init__(self, store: Store, learner: Learner) -> None:
        self._store, self._learner = store, learner
        self._templates = TemplateLearner(store.templates.of)

    def of(self, host: str) -> SiteTemplate:
        return self._templates.of(host)

    def without_template(self, record: UrlRecord, page: AnalysedPage, used: SiteTemplate) -> AnalysedPage:
        """The page as it would have been analysed with the template of now, and not the one that was `used`."""
        template = self.of(record.host)
        if page.document.kind != "html" or (template.lines, template.title_parts) == (used.lines, used.title_parts):
            return page
        own = for_judging(page.document, template)
        if own == for_judging(page.document, used):
            return page
        return page._replace(terms=terms_of(own), fingerprint=fingerprint_of(own.text))

    def learn(self, record: UrlRecord, page: AnalysedPage, batch: Batch) -> None:
        if page.document.kind != "html":
            return
        affected = batch.once(("template", record.id), lambda: self._templates.learn(record.host, page.sample))
        if affected is None:
            return
        store, template = self._store, self.of(record.host)
        store.templates.put(record.host, template)
        earlier = {stored.record.id: stored.document for stored in store.pages.among(affected)}
        unjudged = {found.page.id: found.page for found in batch.found_links if found.page}
        for identity, own in self._learner.use_template(record.host, template, earlier, unjudged).items():
            fingerprint = fingerprint_of(own.text)
            store.fingerprints.replace(identity, fingerprint)
            store.fingerprints.add_bands(identity, bands_of(fingerprint))
