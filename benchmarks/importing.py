"""Speed of `import` beside a plain warcio and trafilatura loop on the same cores, and its memory as the input grows.

python -m benchmarks.importing [--pages 3000] [--sizes 10000 100000] [--on-topic-only]

The speed is measured on real blog pages from ../shared, and needs trafilatura. The memory is measured on generated
pages, and needs Linux. `--pages 0` or an empty `--sizes` leaves that part out.
"""

import argparse
import io
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing import Pool
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

WEBS = ("reilly", "seth", "enchufa2", "phase5")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_HOSTS, _SUBJECTS = 2000, 8

Page = tuple[str, str]  # A URL and its HTML.


def real_pages(count: int) -> list[Page]:
    from benchmarks.webs import records

    pages = [
        (record["url"].replace("{0}", f"{web}.test"), record["body"].replace("http://{0}", f"http://{web}.test"))
        for web in WEBS
        for record in records(web)
        if "html" in record["type"]
    ]
    return random.Random(0).sample(pages, min(count, len(pages)))


def generated_pages(count: int) -> Iterator[Page]:
    """Page n has 300 words on subject n % 8 and 14 links, of which half lead out of the archive."""
    from benchmarks.generated import text

    def url(number: int) -> str:
        return f"http://site{number % _HOSTS}.test/page/{number}"

    for number in range(count):
        chance, subject = random.Random(number), number % _SUBJECTS + 1
        paragraphs = "".join(
            f"<p>{text(chance, subject, 21, 'gardening' * (subject == 1))} "
            f'<a href="{url(chance.randrange(2 * count))}">{text(chance, subject, 3, "")}</a></p>'
            for _ in range(14)
        )
        yield url(number), f"<html lang=en><title>{text(chance, subject, 4, '')}</title>{paragraphs}"


def write_warc(path: Path, pages: Iterable[Page]) -> Path:
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for url, html in pages:
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1")
            body = html.encode()
            writer.write_record(
                writer.create_warc_record(url, "response", io.BytesIO(body), len(body), http_headers=headers)
            )
    return path


def extract(path: str) -> int:
    """The peer: it only extracts each page's text, with trafilatura's defaults."""
    import trafilatura

    with open(path, "rb") as file:
        return sum(bool(trafilatura.extract(record.content_stream().read())) for record in ArchiveIterator(file))


def _usage(pid: int) -> dict[int, tuple[float, float]]:
    """The CPU seconds and resident MiB of a process and of each of its helpers."""
    usage = {}
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        usage[pid] = seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            usage |= _usage(int(child))
    return usage


def measure(name: str, command: list[str], pages: int) -> float:
    """Print and return the pages a second, with the start included."""
    began, peak, cpu = time.monotonic(), 0.0, dict[int, float]()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        usage = _usage(process.pid)
        cpu |= {pid: seconds for pid, (seconds, _) in usage.items()}
        peak = max(peak, sum(memory for _, memory in usage.values()))
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"{name} failed")
    rate, each = pages / (time.monotonic() - began), 1000 * sum(cpu.values()) / pages
    print(f"{name}: {pages:,} pages, {rate:.0f} a second, {each:.1f} ms of CPU each, peak {peak:.0f} MiB", flush=True)
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=3000)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--on-topic-only", action="store_true")
    parser.add_argument("--peer", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.peer:
        with Pool(CORES) as pool:
            return print(sum(pool.map(extract, given.peer, 1)))

    def importing(topic: str, state: Path, files: list[str]) -> list[str]:
        options = ["--state", str(state), *["--on-topic-only"] * given.on_topic_only]
        return [sys.executable, "-m", "focuscrawl", "import", topic, *files, *options]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if given.pages:
            pages = real_pages(given.pages)
            files = [str(write_warc(folder / f"{n}.warc.gz", pages[n::CORES])) for n in range(CORES)]
            ours = measure("import", importing("sleep", folder / "real", files), len(pages))
            peer = measure("trafilatura", [sys.executable, "-m", "benchmarks.importing", "--peer", *files], len(pages))
            print(f"{ours / peer:.1f} times the pages a second, on {CORES} cores")
        for size in given.sizes:
            archive = write_warc(folder / "generated.warc.gz", generated_pages(size))
            measure("import, generated", importing("gardening", folder / str(size), [str(archive)]), size)


if __name__ == "__main__":
    main()
