"""Read the stored bodies of an earlier release again, for the roles, sections and templates that it did not know."""

from focuscrawl.core.errors import Unreadable
from focuscrawl.core.records import Document
from focuscrawl.focus.templates import TemplateLearner
from focuscrawl.learning.restoring import stored_choices
from focuscrawl.store import Store
from focuscrawl.store.pages import StoredPage
from focuscrawl.web.reading import read_document
from focuscrawl.web.template import sample_of


def reread_outdated(store: Store) -> None:
    templates, listings = TemplateLearner(store.templates.of), stored_choices(store)["listings"]

    def keep(documents: list[tuple[StoredPage, Document]], hosts: set[str]) -> None:
        for page, document in documents:
            store.pages.read_again(page.record.id, document, listings)
        for host in sorted(hosts):
            store.templates.put(host, templates.of(host))

    for pages in store.pages.outdated():
        documents, hosts = [(page, read_again(store, page)) for page in pages], set()
        for page, document in documents:
            if document.kind == "html" and templates.learn(page.record.host, sample_of(document)) is not None:
                hosts.add(page.record.host)
        store.db.transact(lambda: keep(documents, hosts))  # noqa: B023


def read_again(store: Store, page: StoredPage) -> Document:
    reply = store.pages.response(page.record.id)
    try:
        return read_document(page.record.url, reply.body, reply.header("content-type"))
    except Unreadable:
        return page.document
