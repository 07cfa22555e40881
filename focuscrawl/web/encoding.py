"""Turn bytes into text, as a browser does."""

from w3lib.encoding import html_to_unicode


def decode(body: bytes, content_type: str = "") -> tuple[str, str]:
    """The text and the name of the Python codec that read it."""
    codec, text = html_to_unicode(content_type, body)
    return text, codec
