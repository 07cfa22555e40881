"""Turn bytes into text: by BOM, then header, then meta tag, then detection."""

import codecs
import re

import webencodings
from selectolax.lexbor import LexborHTMLParser

_BOMS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.I)
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]+)""")
_RAW_TEXT_TAG = re.compile(rb"<(?:script|style|title|textarea)\b", re.I)
_META_WINDOW = 16_384
# Browsers read these labels as the supersets that such pages really use.
_SUPERSETS = {"gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}


def decode(body: bytes, content_type: str = "", *, markup: bool = True) -> tuple[str, str]:
    """The text and the name of the Python codec that read it."""
    codec = declared_encoding(body, content_type, markup=markup) or _detect(body)
    return body.decode(codec, "replace"), codec.removesuffix("-sig")


def declared_encoding(body: bytes, content_type: str = "", *, markup: bool = True) -> str | None:
    for bom, name in _BOMS:
        if body.startswith(bom):
            return name
    codec = _codec(_charset_in(content_type))
    if not codec and markup:
        codec = _from_markup(body[:_META_WINDOW])
        # A tag that could be read as ASCII is not in UTF-16, whatever it says.
        return "utf-8" if codec and codec.startswith("utf-16") else codec
    return codec


def _charset_in(content_type: str) -> str:
    match = _CHARSET.search(content_type)
    return match[match.lastindex or 0] if match else ""


def _codec(label: str) -> str | None:
    encoding = webencodings.lookup(label) if label.isascii() else None
    if encoding is None or encoding.name == "replacement":
        return None
    name = "cp1252" if encoding.name == "x-user-defined" else encoding.codec_info.name
    return _SUPERSETS.get(name, name)


def _from_markup(head: bytes) -> str | None:
    # A browser's first scan knows comments and tags, but not that a script's content is no markup.
    for meta in LexborHTMLParser(_RAW_TEXT_TAG.sub(b"<x", head).decode("latin-1")).css("meta"):
        attributes = meta.attributes
        label = attributes.get("charset") or ""
        if not label and (attributes.get("http-equiv") or "").lower() == "content-type":
            label = _charset_in(attributes.get("content") or "")
        if codec := _codec(label):
            return codec
    declaration = _XML_DECLARATION.match(head)
    return _codec(declaration[1].decode()) if declaration else None


def _detect(body: bytes) -> str:
    sample = body[:100_000]
    if sample.count(0) > len(sample) / 4:
        return "utf-16-le" if sample[1::2].count(0) > sample[::2].count(0) else "utf-16-be"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(body, final=len(body) < 1000)
        return "utf-8"
    except UnicodeDecodeError:
        pass
    as_utf8 = body[: 10 * len(sample)].decode("utf-8", "replace")
    strays = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - strays >= max(3, 3 * strays):
        return "utf-8"  # A stray byte in a footer.
    first = re.search(rb"[\x80-\xff]", body)
    sample = body[max(0, first.start() - 200) if first else 0 :][: len(sample)]  # Past any long script or style.
    # Western text has its accents one or two at a time, which is too little for a statistical guess.
    runs = re.findall(rb"[\x80-\xff]+", sample)
    if sum(map(len, runs)) < 40 and max(map(len, runs), default=0) <= 2:
        return "cp1252"
    from resiliparse.parse.encoding import detect_encoding

    guess = detect_encoding(re.sub(rb"<[^<>]*>", b" ", sample)) or ""
    return _codec(guess) or _codec(guess.replace("_", "-")) or "cp1252"
