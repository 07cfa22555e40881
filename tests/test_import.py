"""`import`: pages that others have fetched take the same way as a crawl's."""

import bz2
import gzip
import json
import lzma
import re
import shlex
import zlib
from dataclasses import replace
from datetime import datetime
from importlib.util import find_spec

import brotli
import pytest
from scrapy.settings import Settings

from focuscrawl.config.arguments import parse_arguments
from focuscrawl.config.options import read_options
from focuscrawl.core.errors import FocusError
from focuscrawl.core.packing import pack
from focuscrawl.crawl.importing.input_file import InputFile
from focuscrawl.crawl.importing.messages import Capture
from focuscrawl.crawl.importing.rows import seconds_of
from focuscrawl.crawl.importing.run import ImportRun
from focuscrawl.topics.inputs import gather_inputs
from focuscrawl.topics.topic import load_topic
from tests.conftest import NO_GUESSES, ROOT, needs
from tests.proxied_web import ProxiedWeb
from tests.sites import page, prose

DAY, SECONDS = "2019-05-04T10:00:00Z", 1556964000
SUBJECTS = [(subject, n) for n in range(6) for subject in ("birds", "cooking", "finance")]
BIRDS = [f"/birds/{n}" for n in range(6)]


def record(url, block, kind="response", content_type="application/http"):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Date: {DAY}\r\nWARC-Target-URI: {url}\r\n"
    return f"{head}Content-Type: {content_type}\r\nContent-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(url, body, headers="", status="200 OK"):
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\n{headers}\r\n"
    return record(url, head.encode() + (body.encode() if isinstance(body, str) else body))


def responses(site="http://old.test", subjects=SUBJECTS):
    return [response(f"{site}/{s}/{n}", page(s, n, [f"http://linked.test/{s}"])) for s, n in subjects]


def zipped(records):
    return b"".join(map(gzip.compress, records))


def read(user, content, limit=2**20):
    file = InputFile(str(user.write("input", content)))
    return list(file.records(["html"], limit)), file.problems


def paths(records):
    return [found.url.removeprefix("http://old.test") for found in records if isinstance(found, Capture)]


def queue(user, *words):
    return {row["url"] for row in user.export("--queue", *words).items if "linked.test" in row["url"]}


ALL = [f"/{subject}/{n}" for subject, n in SUBJECTS]


def test_an_archive_is_judged_and_stored_once(user, state):
    extras = [
        response("http://old.test/gone", "no", status="404 Not Found"),
        response("http://mirror.test/copy", page("birds", 0, ["http://linked.test/birds"])),
        response("http://old.test/birds/1", page("cooking", "later")),
        response("http://old.test/denied", page("birds", "denied")),
    ]
    user.write("a.warc.gz", zipped(responses() + extras))
    user.write("b.warc", b"".join(responses()))
    first = user.run("import", "birds", "a.warc.gz", "--state", state, "--deny", "denied")
    assert "Read 22 records, and stored 18 pages." in first.out
    assert all(f"{why} (1)" in first.out for why in ("http error", "duplicate", "already stored", "matched by deny"))
    again = user.run("import", "birds", "a.warc.gz", "b.warc", "--state", state)
    assert "a.warc.gz has been imported before" in again.err and "already stored (18)" in again.out
    stored = user.stored(state)
    assert stored.paths == BIRDS and {item["fetched_at"] for item in stored.items} == {DAY}
    assert stored.items[0]["aliases"] == ["http://mirror.test/copy"]
    assert queue(user, "--state", state) == {f"http://linked.test/{s}" for s in ("birds", "cooking", "finance")}


def test_the_recipe_gives_a_corpus_and_stores_nothing_else(user):
    user.write("archive/1.warc.gz", zipped(responses()))
    user.write("archive/2.warc.gz", zipped(responses(subjects=[(s, n + 6) for s, n in SUBJECTS[:6]])))
    recipe = re.search(r"```sh\n(.*?)```", (ROOT / "docs/importing.md").read_text(), re.S)[1]
    for line in recipe.splitlines():
        words = [found for word in shlex.split(line)[1:] for found in sorted(user.folder.glob(word)) or [word]]
        ran = user.run(*words, feed="birds.jsonl")
    assert ran.paths == user.stored(off_topic=True).paths == [*BIRDS, "/birds/6", "/birds/7"]
    assert queue(user) == {"http://linked.test/birds"}
    assert "stored 12 pages" in user.run("import", "birds", "archive/1.warc.gz").out


def test_an_import_that_stopped_goes_on_where_it_was(user):
    path, run, settings = user.write("a.warc.gz", zipped(responses())), ImportRun(), Settings()
    settings.setmodule("focuscrawl.settings")
    arguments = parse_arguments("topic", {"topic": "birds", "state": user.folder / "crawls/birds"})
    run.open(replace(arguments, mode="import", own_start=True), read_options(settings), False)
    run.store([], run.bookmark(InputFile(str(path)).identity)._replace(records=9))
    run.finish("shutdown")
    ran = user.run("import", "birds", path)
    assert "after 9 records" in ran.err and "Read 9 records" in ran.out
    assert user.stored().paths == BIRDS[3:]


def test_a_crawl_goes_on_from_the_imported_links(user, serve):
    user.run("import", "birds", user.write("a.warc", b"".join(responses())))
    explained = user.run("explain", "birds", "http://old.test/birds/0").out
    assert "(imported)" in explained and DAY in explained
    web = ProxiedWeb(user, serve, {"http://linked.test/birds": page("birds", "new", ["http://old.test/birds/0"])})
    assert user.crawl(settings=NO_GUESSES).paths == ["/birds", *BIRDS]
    assert not [hit for hit in web.site.hits if re.search(r"old\.test/birds/\d", hit.path)]


def test_an_archive_cannot_lead_to_a_private_address(user, serve):
    site = serve({"/linked": page("birds", "linked")})
    user.write("a.warc", response(f"{site.url}/inside", page("birds", 1, [f"{site.url}/linked"])))
    assert "stored 1 page" in user.run("import", "birds", "a.warc").out
    user.crawl(settings=NO_GUESSES)
    user.crawl(spider="refresh", settings=NO_GUESSES, check=False)
    assert not site.hits
    assert "private address" in user.run("explain", "birds", f"{site.url}/linked").out


def test_a_forgotten_page_is_imported_again_only_once_its_bar_is_lifted(user):
    url, archive = "http://old.test/birds/0", user.write("a.warc", b"".join(responses()))
    user.run("import", "birds", archive)
    user.run("forget", "birds", url, "--yes")
    assert "forgotten (1)" in user.run("import", "birds", user.write("b.warc.gz", zipped(responses()))).out
    assert user.stored().paths == BIRDS[1:]
    user.run("forget", "birds", url, "--undo")
    user.run("import", "birds", archive)
    assert user.stored().paths == BIRDS


def test_texts_are_kept_whole(user):
    texts = {f"/{s}/{n}": f"{prose(s, n)}\nShare\n<b>{n}</b> & {prose(s, -n - 1)}" for s, n in SUBJECTS}
    rows = [{"url": f"http://old.test{path}", "text": text, "date": DAY} for path, text in texts.items()]
    user.write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    wet = f"Birds of the coast\n{prose('birds', 'wet')}"
    user.write("a.wet", record("http://old.test/wet", wet.encode(), "conversion", "text/plain"))
    user.run("import", "birds", "rows.jsonl", "a.wet")
    *items, last = user.stored().items
    assert [(item["text"], item["title"], item["fetched_at"]) for item in items] == [(texts[p], "", DAY) for p in BIRDS]
    assert (last["title"], last["text"]) == ("Birds of the coast", wet)
    assert prose("birds", 0) in user.export("--text", "markdown").items[0]["text"]


def test_a_cut_archive_gives_its_whole_records_and_says_so(user):
    user.write("a.warc.gz", zipped(responses())[:-100])
    ran = user.run("import", "birds", "a.warc.gz")
    assert "a.warc.gz: it is cut short" in ran.err and "stored 17 pages" in ran.out


@pytest.mark.parametrize(
    ("content", "words"), [(None, "No such file"), (b"", "is empty"), (b"url,text\n", "not WARC, WET, JSON lines")]
)
def test_what_is_no_archive_is_refused_before_anything_is_stored(user, content, words):
    if content is not None:
        user.write("input", content)
    user.run("import", "birds", "input", check=False).assert_refused("input", words)
    assert not (user.folder / "crawls").exists()


@pytest.mark.parametrize("squeeze", [bytes, gzip.compress])
@pytest.mark.parametrize("argument", [0, 1])
def test_an_archive_is_no_list_of_seeds_or_examples(user, squeeze, argument):
    given = ["", ""]
    given[argument] = str(user.write("pages", squeeze(responses()[0])))
    with pytest.raises(FocusError, match="import TOPIC"):
        gather_inputs(load_topic("birds"), *given, print, False)


@pytest.mark.parametrize("squeeze", [bytes, gzip.compress, pack, bz2.compress, lzma.compress])
def test_an_archive_may_be_compressed_as_a_whole(user, squeeze):
    records, problems = read(user, squeeze(b"".join(responses())))
    assert (paths(records), problems) == (ALL, [])


@pytest.mark.parametrize("join", [b"".join, zipped, lambda records: gzip.compress(b"".join(records))])
def test_a_cut_anywhere_gives_only_whole_records(user, join):
    whole = join(responses())
    for end in range(len(whole) // 2, len(whole) - 20, 97):
        records, problems = read(user, whole[:end])
        assert problems or whole[:end].rstrip().endswith(b"</html>") or whole[end:].startswith(b"\x1f\x8b")
        assert len(records) > 5 and paths(records) == ALL[: len(records)]
        assert all(found.reply.body.endswith(b"</html>") for found in records)


@pytest.mark.parametrize("position", [0, 5, 17])
@pytest.mark.parametrize("offset", [3, 40, 200, -6])
def test_damage_costs_only_its_own_record(user, position, offset):
    members = [bytearray(gzip.compress(whole)) for whole in responses()]
    members[position][offset] ^= 0xFF
    records, problems = read(user, b"".join(members))
    assert problems and paths(records) == ALL[:position] + ALL[position + 1 :]


def test_a_record_of_the_wrong_length_is_left_out(user):
    first, second, third = responses()[:3]
    records, problems = read(user, first + second.replace(b"<main>", b"<main>" + b"x" * 50) + third)
    assert problems and paths(records) == [ALL[0], ALL[2]]


@pytest.mark.parametrize(
    ("coding", "encode"),
    [
        ("gzip", gzip.compress),
        ("gzip", bytes),
        ("deflate", zlib.compress),
        ("deflate", lambda body: zlib.compress(body, wbits=-15)),
        ("br", brotli.compress),
        ("zstd", pack),
    ],
)
def test_bodies_are_decoded_within_a_limit(user, coding, encode):
    def sent(body):
        body = encode(body)
        headers = f"Content-Encoding: {coding}\r\nTransfer-Encoding: Chunked\r\nSet-Cookie: a=b\r\n"
        return response("<http://old.test/>", b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body), headers)

    html = page("birds", 1).encode()
    (found, bomb), _ = read(user, sent(html) + sent(b"<p>" * 10**5), limit=10**5)
    assert (found.reply.body, found.reply.headers, bomb) == (html, (("Content-Type", "text/html"),), "too large")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_are_read_as_people_save_them(user, encoding):
    rows = [
        {"URL": "http://old.test/a", "Text": "blåmeis"},
        {"text": "ærfugl", "metadata": {"url": "http://old.test/b"}},
    ]
    first, second = (json.dumps(row, ensure_ascii=False) for row in rows)
    records, problems = read(user, f'{first}\r\n\r\n{{"url": \r\n{second}'.encode(encoding))
    assert paths(records) == ["/a", "/b"] and records[0].reply.body.decode().strip() == "blåmeis"
    assert problems == ["line 3 is cut short, or is not JSON"]


def test_a_damaged_first_line_costs_only_itself(user):
    assert paths(read(user, 'the end"}\n{"url": "http://old.test/a", "text": "birds"}')[0]) == ["/a"]


def test_rows_without_the_columns_are_named(user):
    assert read(user, '{"id": 1, "text": "birds"}')[1] == ["its rows have no `url` with a `text` or `html`"]


def test_parquet_is_read_and_a_cut_one_is_named(user):
    needs(find_spec("pyarrow"), "the parquet extra")
    import pyarrow.parquet

    dates = pyarrow.array([SECONDS * 10**9 + 1] * 2, pyarrow.timestamp("ns", "UTC"))
    columns = {"url": ["http://old.test/a", None], "html": [b"<p>birds", b"<p>more"], "date": dates, "dump": [1, 2]}
    pyarrow.parquet.write_table(pyarrow.table(columns), path := user.folder / "rows.parquet", row_group_size=1)
    (found, other), problems = read(user, path.read_bytes())
    assert (found.reply.body, found.fetched_at, problems) == (b"<p>birds", SECONDS, []) and "no `url`" in other
    assert "cut short" in read(user, path.read_bytes()[:-20])[1][0]


def test_fetch_times_are_read_in_their_usual_forms():
    forms = [DAY, "2019-05-04 12:00:00+02:00", "20190504100000", SECONDS, SECONDS * 1000, datetime(2019, 5, 4, 10)]
    assert set(map(seconds_of, forms)) == {SECONDS}
    assert set(map(seconds_of, [None, "", "soon", "9999-01-01", float("nan"), True])) == {0}
