"""State, a model and a topic that release 0.1.0 wrote."""

import json
import tarfile

import pytest

from tests.conftest import read_items
from tests.released import ARCHIVE, HOME, old_web


@pytest.fixture(params=["sqlite", "postgres"])
def old_state(request, user):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(user.folder, filter="data")
    (user.folder / "export.jsonl").rename(user.folder / "released.jsonl")
    if request.param == "sqlite":
        return "crawls/birds"
    url = request.getfixturevalue("postgres")
    import psycopg

    lines = (user.folder / "postgres.sql").read_text().splitlines()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("\n".join(line for line in lines if not line.startswith("\\")))
    return url


def test_a_released_crawl_opens_whole_and_goes_on(user, serve, old_state):
    before, now = read_items(user.folder / "released.jsonl"), user.export("--all", "--state", old_state).items
    assert len(before) == 15 and [{name: item[name] for name in before[0]} for item in now] == before
    assert json.loads(user.run("status", "birds", "--json", "--state", old_state).out)["labels"] == 1

    user.env["http_proxy"] = (proxy := serve(old_web())).url
    ran = user.crawl(state=old_state)
    assert "/birds/flaky" in ran.paths  # That release had given it up.
    assert not {item["url"] for item in before} & set(proxy.paths) and len(proxy.paths) >= 6
    assert {f"{HOME}birds/{n}" for n in range(1, 8)} <= {item["url"] for item in ran.items}
    assert not any("finance" in path or path == "/birds/0" for path in ran.paths)
