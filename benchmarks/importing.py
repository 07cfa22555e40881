"""Speed of `import` beside a plain warcio and trafilatura loop on the same cores, and its memory as the input grows.

python -m benchmarks.importing [--pages 4000] [--sizes 10000 100000]

The speed is measured on real pages from ../shared, and needs trafilatura: 510 modern pages of many sites, and small
pages of four blogs. Each program also reads a quarter of them, so that its start can be taken out. The memory is
measured on generated pages. `--pages 0` or an empty `--sizes` leaves that part out. It needs Linux.
"""

import argparse
import io
import json
import lzma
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
from typing import NamedTuple

from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

WEBS = ("reilly", "seth", "enchufa2", "phase5")
CORES = len(os.sched_getaffinity(0))
PEER, IMPORTS = "trafilatura", ("import", "import --on-topic-only")
_HOSTS, _SUBJECTS = 2000, 8

Page = tuple[str, str]  # A URL and its HTML.


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


def modern_pages(count: int) -> list[Page]:
    from benchmarks.webs import SHARED

    with lzma.open(SHARED / "cases/page-types/pages.jsonl.xz") as lines:
        return [(row["url"], row["html"]) for row in map(json.loads, lines) if row["url"]][:count]


def blog_pages(count: int) -> list[Page]:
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


def cost_of(command: list[str]) -> Cost:
    began, peak, cpu = time.monotonic(), 0.0, dict[int, float]()
    process = subprocess.Popen([sys.executable, "-W", "ignore", "-m", *command], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        usage = _usage(process.pid)
        cpu |= {pid: seconds for pid, (seconds, _) in usage.items()}
        peak = max(peak, sum(memory for _, memory in usage.values()))
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed")
    return Cost(time.monotonic() - began, sum(cpu.values()), peak)


def run(program: str, topic: str, files: list[str]) -> Cost:
    if program == PEER:
        return cost_of(["benchmarks.importing", "--peer", *files])
    with tempfile.TemporaryDirectory() as state:
        return cost_of(["focuscrawl", *program.split(), topic, *files, "--state", state])


def compare_speed(name: str, pages: list[Page], folder: Path) -> None:
    few = pages[: len(pages) // 4]
    inputs = [
        [str(write_warc(folder / f"{len(part)}-{n}.warc.gz", part[n::CORES])) for n in range(CORES)]
        for part in (few, pages)
    ]
    print(f"{len(pages):,} {name} pages on {CORES} cores")
    rates, further = {}, len(pages) - len(few)
    for program in (PEER, *IMPORTS):
        short, whole = (run(program, "sleep", files) for files in inputs)
        rates[program] = rate = further / (whole.seconds - short.seconds)
        print(
            f"  {program}: {len(pages) / whole.seconds:.0f} pages a second; without the start, {rate:.0f} "
            f"({rate / rates[PEER]:.1f} times the peer's) and "
            f"{1000 * (whole.cpu_seconds - short.cpu_seconds) / further:.1f} ms of CPU a page",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=4000)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--peer", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.peer:
        with Pool(CORES) as pool:
            return print(sum(pool.map(extract, given.peer, 1)))
    with tempfile.TemporaryDirectory() as scratch:
        if given.pages:
            compare_speed("modern", modern_pages(given.pages), Path(scratch))
            compare_speed("blog", blog_pages(given.pages), Path(scratch))
        for size in given.sizes:
            archive = write_warc(Path(scratch, "generated.warc.gz"), generated_pages(size))
            cost = run(IMPORTS[0], "gardening", [str(archive)])
            print(f"{size:,} generated pages: {size / cost.seconds:.0f} a second, peak {cost.peak_mib:.0f} MiB")


if __name__ == "__main__":
    main()
