"""The crawl's parser, which here also takes pages of which only the text is known."""

from html import escape

from focuscrawl.core.records import FetchResult, Lease, Outcome, Reply
from focuscrawl.crawl.importing.messages import EXTRACTED_TEXT
from focuscrawl.crawl.intake.parser import ResponseParser
from focuscrawl.web.documents import read_file
from focuscrawl.web.reading import plain

_HEADERS = (("Content-Type", "text/html; charset=utf-8"),)


class CaptureParser(ResponseParser):
    def read(self, lease: Lease, reply: Reply) -> FetchResult:
        if reply.header("content-type") != EXTRACTED_TEXT:
            return super().read(lease, reply)
        title, _, text = reply.body.partition(b"\n")
        # The text is taken whole, as its main part has been picked out already.
        document = read_file(lease.record.url, text, "doc", "text/plain", "text/plain; charset=utf-8")
        if not document.text:
            return FetchResult(lease, Outcome.UNREADABLE)
        first_line = " ".join(document.text.partition("\n")[0].split())
        heading = title.decode()[:300] or (document.title if document.title == first_line else "")
        document = document._replace(
            kind="html", media_type="text/html", title=plain(heading), text=plain(document.text)
        )
        # Whatever reads a stored page's body again expects HTML.
        paragraphs = "".join(f"<p>{escape(line)}</p>\n" for line in document.text.split("\n") if line)
        body = f"<!doctype html><title>{escape(document.title)}</title><main>\n{paragraphs}</main>".encode()
        return self.analysed(FetchResult(lease, Outcome.PAGE, kind="html"), Reply(200, _HEADERS, body), document)
