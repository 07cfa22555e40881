"""Write tiny PDF and WAV files."""

import io
import math
import struct
import textwrap
import wave
from collections.abc import Sequence

_COLUMNS, _ROWS = 80, 48
_LEFT, _RIGHT, _TOP, _LEADING = 56, 539, 780, 15
_SAMPLE_RATE = 8000

_Line = tuple[str, str]  # Its text, and the URL it links to or ''.


def pdf_bytes(title: str, text: str, links: Sequence[str] = ()) -> bytes:
    """An A4 document of the title, the text and one clickable line for each link.

    The built-in font covers Windows-1252; other characters are printed as '?'.
    """
    lines = [(line, "") for part in (title, "", *text.splitlines()) for line in textwrap.wrap(part, _COLUMNS) or [""]]
    lines += [(link, link) for link in links]
    starts = range(0, len(lines), _ROWS)
    # Objects 1 to 4 are fixed; each page then takes two.
    kids = b" ".join(b"%d 0 R" % (5 + 2 * page) for page in range(len(starts)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%b] /Count %d >>" % (kids, len(starts)),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        b"<< /Title <FEFF%b> >>" % title.encode("utf-16-be").hex().encode(),
    ]
    for start in starts:
        rows = lines[start : start + _ROWS]
        objects += [_page(rows, contents=len(objects) + 2), _contents(rows)]
    return _assemble(objects)


def wav_bytes(seconds: float = 0.2, pitch: int = 440) -> bytes:
    """A mono sine tone of `pitch` hertz."""
    step = math.tau * pitch / _SAMPLE_RATE
    samples = [round(12_000 * math.sin(step * n)) for n in range(round(seconds * _SAMPLE_RATE))]
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as sound:
        sound.setnchannels(1)
        sound.setsampwidth(2)
        sound.setframerate(_SAMPLE_RATE)
        sound.writeframes(struct.pack(f"{len(samples)}h", *samples))
    return buffer.getvalue()


def _page(rows: Sequence[_Line], contents: int) -> bytes:
    links = b" ".join(_annotation(url, _TOP - _LEADING * row) for row, (_, url) in enumerate(rows) if url)
    return (
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F1 3 0 R >> >> "
        b"/Contents %d 0 R /Annots [%b] >>" % (contents, links)
    )


def _annotation(url: str, baseline: int) -> bytes:
    area = b"%d %d %d %d" % (_LEFT, baseline - 3, _RIGHT, baseline + 11)
    action = b"<< /S /URI /URI %b >>" % _string(url.encode())
    return b"<< /Type /Annot /Subtype /Link /Rect [%b] /Border [0 0 0] /A %b >>" % (area, action)


def _contents(rows: Sequence[_Line]) -> bytes:
    shown = b"\n".join(_string(text.encode("cp1252", "replace")) + b" Tj T*" for text, _ in rows)
    stream = b"BT /F1 11 Tf %d TL %d %d Td\n%b\nET" % (_LEADING, _LEFT, _TOP, shown)
    return b"<< /Length %d >>\nstream\n%b\nendstream" % (len(stream), stream)


def _string(raw: bytes) -> bytes:
    return b"(%b)" % raw.replace(b"\\", b"\\\\").replace(b"(", b"\\(").replace(b")", b"\\)")


def _assemble(objects: Sequence[bytes]) -> bytes:
    body, table = bytearray(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"), bytearray(b"0000000000 65535 f \n")
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    size = len(objects) + 1
    trailer = b"trailer\n<< /Size %d /Root 1 0 R /Info 4 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (size, len(body))
    return b"%bxref\n0 %d\n%b%b" % (bytes(body), size, bytes(table), trailer)
