"""Data sets, folders that follow the collection, the corpus in the report, and the recipes of docs/publishing.md."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from hashlib import sha256
from importlib.util import find_spec

import pytest

from focuscrawl import iter_items
from focuscrawl.collection.licences import is_licence
from focuscrawl.collection.selection import Selection
from focuscrawl.core.errors import FocusError
from focuscrawl.output import dataset
from focuscrawl.output.dataset import DatasetOptions, write_dataset
from focuscrawl.output.export import export
from focuscrawl.output.report.page import report_html
from focuscrawl.store import Store
from tests.conftest import NO_GUESSES, ROOT, TIMEOUT, User, needs
from tests.sites import Answer, Site, mixed_site, page, prose

BY_SA = "https://creativecommons.org/licenses/by-sa/4.0/deed.nd"
CONTACT = "ola@example.org, +47 22 33 44 55"


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    user, site = User(tmp_path_factory.mktemp("crawled")), Site(mixed_site(birds=6, others=6))
    dated = '<meta property="article:published_time" content="2021-05-04">'
    site.pages |= {
        "/?key=hunter2": site.pages["/"].replace('/birds/3">birds 3', f'/birds/3?to=ola@example.org">birds {CONTACT}'),
        "/birds/0": page("birds", 0, head='<meta name="robots" content="noai">'),
        "/birds/1": page("birds", 1, head=f'<link rel="license" href="{BY_SA}">{dated}'),
        "/birds/2": page("birds", 2, head='<meta name="license" content="<img src=x> | ask ola@example.org">'),
        "/birds/3?to=ola@example.org": page("birds", CONTACT, extra=f"<h2>{CONTACT}</h2><p>Write to {CONTACT}.</p>"),
        "/birds/4": page("birds", 4, extra=f"<p>{prose('birds', 'long', 200)}</p>"),
    }
    user.crawl(f"{site.url}/?key=hunter2", deny="hunter3", settings=NO_GUESSES)
    site.close()
    return user.folder / "crawls"


@pytest.fixture
def store(crawled, tmp_path):
    shutil.copytree(crawled, tmp_path / "crawls")
    with Store.existing("birds", str(tmp_path / "crawls/birds")) as store:
        yield store


def publish(store, folder, warn=print, selection=None, **options):
    """The rows and the card."""
    needs(find_spec("pyarrow"), "the parquet extra")
    from pyarrow.parquet import read_table

    write_dataset(store, selection or Selection(), str(folder), DatasetOptions(**options), warn)
    rows = [row for path in sorted(folder.rglob("*.parquet")) for row in read_table(path).to_pylist()]
    return rows, (folder / "README.md").read_text()


def id_of(store, path):
    return next(page.id for page in store.pages.overview() if page.url.endswith(path))


@pytest.mark.parametrize("options", [{}, {"text": "markdown"}, {"chunks": 3}])
def test_a_data_set_holds_no_reserved_page_contact_or_secret(store, tmp_path, options):
    rows, card = publish(store, tmp_path / "set", selection=Selection(deny="hunter4"), **options)
    assert len({row["url"] for row in rows}) == 5 and not any(row["url"].endswith("/birds/0") for row in rows)
    everything = json.dumps(rows) + card
    assert "[email], [phone]" in everything and "1 page reserved against training or mining (noai 1)" in card
    assert not [leak for leak in ("ola@", "33 44", "hunter", str(tmp_path), " <img") if leak in card]
    assert not [leak for leak in ("ola@", "33 44", "hunter", str(tmp_path)) if leak in everything]


def test_the_card_says_what_the_rows_hold(store, tmp_path):
    store.put("precision", {"on_topic": 9, "sampled": 10, "time": 86400.0})
    rows, card = publish(store, tmp_path / "set")
    assert all(row["text_hash"] == sha256(row["text"].encode()).hexdigest() for row in rows)
    assert f"5 pages with {sum(row['words'] for row in rows):,} words from 1 host" in card
    for fact in ("| cc-by-sa-4.0 | 1 |", "| en | 5 |", "| 2021 | 1 |", "| 127.0.0.1 | 5 |", "90%", "60% to 98%"):
        assert fact in card
    rows, card = publish(store, tmp_path / "set", keep_reserved=True, mask=False)
    assert len(rows) == 6 and CONTACT in str(rows) and card.count("**not**") == 2


def test_a_second_data_set_replaces_the_first_and_nothing_of_the_users(store, tmp_path, monkeypatch):
    folder, warnings = tmp_path / "set", []
    monkeypatch.setattr(dataset, "SHARD_CHARACTERS", 1)
    monkeypatch.setattr("focuscrawl.store.pages.PAGES_PER_BATCH", 1)
    rows, card = publish(store, folder)
    assert len(rows) == len(list(folder.rglob("*.parquet"))) == 5
    (folder / "README.md").write_text(card + "Mine.")
    rows, card = publish(store, folder, warnings.append, Selection(min_words=200))
    assert len(rows) == 1 and "5 pages that did not meet these filters: 200 words or more" in card
    assert next(folder.glob("README-edited-*")).read_text().endswith("Mine.") and len(warnings) == 1
    assert publish(store, folder, selection=Selection(min_words=9999))[0] == []
    (folder / "README.md").write_text("Mine.")
    with pytest.raises(FocusError, match=r"README\.md is not from"):
        publish(store, folder)


def test_a_folder_loses_only_its_own_files_of_pages_that_have_left(store, tmp_path):
    def names(**filters):
        export(store, Selection(**filters), str(tmp_path / "pages"), "markdown")
        return {path.name for path in (tmp_path / "pages").iterdir()}

    first = names()
    assert names(min_words=200) == first and len(first) == 6
    left, edited = (next((tmp_path / "pages").glob(f"birds-{n}-*")) for n in (1, 2))
    copy = shutil.copy(left, left.with_name(f"my-{left.name}"))
    edited.write_text(edited.read_text() + "My note.")
    for n in (1, 2):
        store.verdicts.label(id_of(store, f"/birds/{n}"), False)
    assert names() == first - {left.name} | {copy.name}


@pytest.mark.parametrize(
    ("declared", "matching", "others"),
    [
        (BY_SA, "cc-by-sa by-sa cc-by-sa-4.0 cc any creativecommons.org", "cc-by cc-by-sa-3.0 cc0 none mit"),
        ("Creative Commons Attribution-NonCommercial 3.0", "cc-by-nc cc", "cc-by cc-by-nc-sa"),
        ("CC BY 4.0", "cc-by https://creativecommons.org/licenses/by/4.0/", "cc-by-sa"),
        ("http://creativecommons.org/publicdomain/zero/1.0/", "cc0 cc", "cc-by"),
        ("https://a.test/permits", "any permits", "mit cc none"),
        (None, "none", "any cc cc-by"),
    ],
)
def test_licences_are_matched_by_their_terms(declared, matching, others):
    assert [name for name in f"{matching} {others}".split() if is_licence(declared, name)] == matching.split()


def test_the_command_filters_and_refuses_what_it_cannot_do(store, user):
    assert user.export("--license", "CC-BY-SA,cc0").paths == ["/birds/1"]
    user.run("export", "birds", "--chunks", "9", "-O", "pages/", check=False).assert_refused("markdown", ".jsonl")
    user.run("export", "birds", "--no-mask", check=False).assert_refused("--format dataset")


def test_the_report_shows_the_corpus(store):
    store.put("precision", {"on_topic": 9, "sampled": 10, "time": 86400.0})
    corpus = report_html(store, []).partition("The corpus")[2]
    assert f"<b>{sum(item['words'] for item in iter_items('birds', store.db.location)):,}</b>words" in corpus
    for fact in (">cc-by-sa-4.0<", ">2021<", ">noai<", ">en<", ">127.0.0.1<", "<b>90%</b>", "&lt;img"):
        assert fact in corpus


def follow(user, heading, *more):
    """Runs the commands and programs under a heading of the page, and returns what the last one printed."""
    section = (ROOT / "docs/publishing.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(user.folder / "cache")}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", section, re.S):
        for words in map(shlex.split, code.splitlines() if language == "sh" else ()):
            extra = ("-s", "DOWNLOAD_DELAY=0", *more) if words[1] == "crawl" else ()
            user.run(*words[1:], *extra, stdin="y\n" * 50)
        if language == "python":
            program, env = [sys.executable, "-c", code], user.env | offline
            done = subprocess.run(program, cwd=user.folder, env=env, capture_output=True, text=True, timeout=TIMEOUT)
            assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_recipe_for_a_data_set_from_a_word(user, serve):
    needs(find_spec("datasets"), "Hugging Face's datasets, from the dev extra")
    site = serve(mixed_site(birds=5, others=5))
    results = json.dumps({"results": [{"url": f"{site.url}/", "title": "Birds", "content": "birds"}]})
    search = serve({"*": Answer(results, headers={"Content-Type": "application/json"})})
    settings = "-s", "FOCUS_SEARCH=searxng", "-s", f"FOCUS_SEARCH_URL={search.url}"
    assert follow(user, "A data set from a word", *settings) == "5 pages"
    assert "5 of 5 sampled" in (user.folder / "birds-set/README.md").read_text()


def test_the_recipe_for_an_index_kept_fresh(user, serve):
    def guide(edition):
        parts = "".join(f"<h2>Part {n}</h2><p>{prose('birds', f'part {n}')}</p>" for n in (1, edition))
        return page("birds", 0, extra=parts)

    site = serve(mixed_site(birds=4, others=4) | {"/birds/0": guide(2)})
    user.crawl(site, settings=NO_GUESSES)
    assert follow(user, "An index kept fresh") == "6 added, 0 dropped"
    site.pages["/birds/0"] = guide(3)
    del site.pages["/birds/1"]
    assert follow(user, "An index kept fresh") == "1 added, 2 dropped"
