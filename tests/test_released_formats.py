"""State, models and topics that earlier releases wrote."""

import json
import tarfile

import pytest

from focuscrawl.store import Store, migrations, schema
from tests.conftest import read_items
from tests.released import HOME, archive_of, old_blog, old_web

RELEASES = ["0.1.0", "format-2"]


@pytest.fixture(params=["sqlite", "postgres"])
def old_state(request, user, release):
    with tarfile.open(archive_of(release)) as archive:
        archive.extractall(user.folder, filter="data")
    (user.folder / "export.jsonl").rename(user.folder / "released.jsonl")
    if request.param == "sqlite":
        return str(user.folder / "crawls/birds")
    url = request.getfixturevalue("postgres")
    import psycopg

    lines = (user.folder / "postgres.sql").read_text().splitlines()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("\n".join(line for line in lines if not line.startswith("\\")))
    return url


def layout_of(store):
    """Each table's columns in order, and the names of the indexes."""
    columns, indexes = "SELECT name FROM pragma_table_info(?)", "SELECT name FROM sqlite_master WHERE type = 'index'"
    if store.db.shared:
        columns = """SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0
            AND NOT attisdropped ORDER BY attnum"""
        indexes = "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema()"
    named = {index.split()[0] for index in schema.INDEXES} & set(store.db.column(indexes))
    return {table: store.db.column(columns, table) for table in schema.TABLES}, named


@pytest.mark.parametrize("release", RELEASES)
def test_a_migrated_crawl_has_the_tables_of_a_new_one(old_state, tmp_path):
    with Store.existing("birds", old_state) as old, Store("birds", str(tmp_path)) as new:
        new.create()
        assert old.get("format") == schema.STATE_FORMAT == max(migrations.MIGRATIONS)
        assert layout_of(old) == layout_of(new)


@pytest.mark.parametrize("release", RELEASES)
def test_an_interrupted_migration_leaves_the_older_format_and_runs_again(user, old_state, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, Store("birds", old_state) as store:
        patch.setattr(migrations, "read_declarations", interrupt)
        with pytest.raises(KeyboardInterrupt):
            store.exists()
        assert store.get("format") < schema.STATE_FORMAT
    assert "Field Desk" in {item["author"] for item in user.stored(old_state).items}


@pytest.mark.parametrize("release", ["format-2"])
def test_a_blog_crawled_in_format_2_opens_whole_and_goes_on(user, serve, old_state):
    before, now = read_items(user.folder / "released.jsonl"), user.export("--all", "--state", old_state).items
    for old, item in zip(before, now, strict=True):  # The saved file's path names the folder of the time.
        assert {name: item[name] for name in old} == old | {"path": old["path"] and item["path"]}
    assert {item["role"] for item in now} == {"content", "listing"}
    assert {item["author"] for item in now} == {"Field Desk", "Night Desk", None}
    late = user.export("--published-since", "2024-10", "--text", "markdown", "--state", old_state)
    assert late.paths == ["/post/21", "/post/33", "/post/9"]

    user.env["http_proxy"] = (proxy := serve(old_blog())).url
    ran = user.crawl(state=old_state)
    assert not {item["url"] for item in before} & set(proxy.paths) and f"{HOME}post/1" in proxy.paths
    assert ran.paths == sorted(["/birds.pdf", *(f"/post/{number}" for number in range(3, 45, 3))])


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_released_crawl_opens_whole_and_goes_on(user, serve, old_state):
    before, now = read_items(user.folder / "released.jsonl"), user.export("--all", "--state", old_state).items
    assert len(before) == 15 and [{name: item[name] for name in before[0]} for item in now] == before
    assert {(item["published"], item["author"]) for item in now if item["url"] != HOME} == {
        ("2024-05-06", "Field Desk")
    }
    assert json.loads(user.run("status", "birds", "--json", "--state", old_state).out)["labels"] == 1

    user.env["http_proxy"] = (proxy := serve(old_web())).url
    ran = user.crawl(state=old_state)
    assert "/birds/flaky" in ran.paths  # That release had given it up.
    assert not {item["url"] for item in before} & set(proxy.paths) and len(proxy.paths) >= 6
    assert {f"{HOME}birds/{n}" for n in range(1, 8)} <= {item["url"] for item in ran.items}
    assert not any("finance" in path or path == "/birds/0" for path in ran.paths)
