"""Feeds, stores and settings that must not do damage or mislead."""

import csv
import io
from contextlib import closing
from datetime import UTC, datetime

import pytest
from scrapy.settings import Settings

from focuscrawl.commands.export import _span
from focuscrawl.config.options import check_contact
from focuscrawl.core.errors import FocusError
from focuscrawl.feeds import SafeCsvExporter
from focuscrawl.focus.semantic import _locate
from focuscrawl.runtime.feed_settings import prepare_feeds
from focuscrawl.store import Store
from focuscrawl.store.engines.sqlite import Sqlite
from focuscrawl.store.transfer import transfer
from tests.sites import page


@pytest.mark.parametrize(
    ("header", "options", "row"),
    [
        ("\ufefftitle,notes,url", {}, ["Wren", "", "u"]),
        ("title;url", {"delimiter": ";"}, ["Wren", "u"]),
        ("Name,Link", {"fields_to_export": {"url": "Link", "title": "Name", "size": "size"}}, ["Wren", "u"]),
    ],
)
def test_appended_rows_follow_the_header(tmp_path, caplog, header, options, row):
    (path := tmp_path / "old.csv").write_bytes(f"{header}\r\n".encode())
    with io.FileIO(path, "a") as file:
        exporter = SafeCsvExporter(file, **options)
        exporter.export_item({"url": "u", "size": 4, "title": "Wren"})
        exporter.finish_exporting()
    assert list(csv.reader(path.read_text("utf-8").splitlines(), delimiter=options.get("delimiter", ",")))[1:] == [row]
    assert "no column for size" in caplog.text


def test_another_table_is_not_appended_to(tmp_path):
    (path := tmp_path / "rent.csv").write_text("month,amount\n")
    with pytest.raises(FocusError, match="no column url"):
        prepare_feeds(Settings({"FEEDS": {str(path): {"format": "csv"}}}), own_items=False)


def test_only_the_crawls_connection_checkpoints(tmp_path):
    with closing(Sqlite(tmp_path)) as crawl, closing(Sqlite(tmp_path)) as label:
        assert not crawl.value("PRAGMA wal_autocheckpoint")
        crawl.claim()
        assert crawl.value("PRAGMA wal_autocheckpoint") and not label.value("PRAGMA wal_autocheckpoint")
        crawl.set_aside()
        assert crawl.value("PRAGMA wal_autocheckpoint")


@pytest.fixture
def database_in(postgres):
    import psycopg

    name = postgres.rpartition("/")[2] + "_encoded"
    with psycopg.connect(postgres, autocommit=True) as connection:

        def create(encoding):
            connection.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
            return postgres + "_encoded"

        yield create
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_a_crawl_can_move_to_a_database_without_an_encoding(user, serve, database_in):
    user.crawl(serve({"/": page("birds", "süß 鳥", extra="<p>Журавль</p>")}))
    url = database_in("SQL_ASCII")
    with Store.existing("birds", str(user.folder / "crawls/birds")) as source, Store("birds", url) as target:
        transfer(source, target)
    assert user.stored(url).items == user.stored().items != []
    assert "süß 鳥" in user.run("search", "birds", "журавль", "--state", url).out


def test_a_database_in_a_narrow_encoding_is_refused(database_in):
    with Store("birds", database_in("LATIN1")) as store, pytest.raises(FocusError, match="encoding LATIN1"):
        store.create()


@pytest.mark.parametrize(
    "contact", ["you@example.org", "https://www.Example.com/bot", "a@lab.example", "YOUR_EMAIL", "me@yourdomain.com"]
)
def test_a_placeholder_is_no_contact(contact):
    with pytest.raises(FocusError, match="placeholder"):
        check_contact(contact)


def test_a_real_contact_may_resemble_one():
    for contact in ("", "kim@counterexample.org", "kim.example@uni.test", "https://example.org.uni.test/"):
        assert check_contact(contact) is None


def test_a_model_that_cannot_be_reached_is_not_called_unknown(monkeypatch):
    hub = pytest.importorskip("huggingface_hub")

    def unreachable(*_, **__):
        raise hub.errors.LocalEntryNotFoundError("no connection")

    monkeypatch.setattr(hub, "hf_hub_download", unreachable)
    with pytest.raises(FocusError, match="could not be downloaded"):
        _locate("birds/model")


@pytest.mark.parametrize(
    ("text", "days"),
    [("2024", "2024-01-01 2025-01-01"), ("2024-12", "2024-12-01 2025-01-01"), ("2024-02", "2024-02-01 2024-03-01")],
)
def test_since_and_until_take_a_year_or_a_month(text, days):
    assert [str(datetime.fromtimestamp(moment, UTC).date()) for moment in _span(text)] == days.split()


def test_a_pipeline_that_cannot_open_is_named(user, serve):
    user.write("broken.py", "class Broken:\n    def open_spider(self):\n        raise OSError('no database')\n")
    user.env["PYTHONPATH"] += f":{user.folder}"
    site = serve({"/": page("birds", 0)})
    process = user.start(*user.command(site, settings={"ITEM_PIPELINES": '{"broken.Broken": 1}'}))
    said = process.communicate(timeout=100)[1]
    assert process.returncode == 1 and "interrupted" not in said
    assert "open_spider failed: OSError('no database')" in said.splitlines()[-1]
