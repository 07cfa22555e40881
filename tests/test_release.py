"""What a newcomer first sees, and what an installation depends on."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

import focuscrawl
from focuscrawl.config.arguments import ACCEPTED
from focuscrawl.focus.text.language import Language
from tests.conftest import ROOT


def printed(folder, *words):
    command = [sys.executable, "-m", "focuscrawl", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def test_the_help_is_enough_to_start_from(tmp_path):
    overview, crawl = printed(tmp_path, "--help"), printed(tmp_path, "crawl", "topic", "--help")
    assert "focuscrawl crawl topic -a topic=" in overview and re.search(r"\n  export +Write", overview)
    assert all(f"-a {name}=" in crawl for names in ACCEPTED.values() for name in names)
    assert "scrapy " not in overview + crawl + printed(tmp_path, "export", "--help")
    assert printed(tmp_path, "version").startswith(f"focuscrawl {focuscrawl.__version__}\n")


def test_every_imported_library_is_declared():
    def plain(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    listed = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line[:1].isalpha()]
    declared = {plain(line) for line in listed + [line for lines in extras.values() for line in lines]}
    imported = {
        name.partition(".")[0]
        for path in (ROOT / "focuscrawl").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in ([node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names])
    }
    providers = {name: set(map(plain, found)) for name, found in packages_distributions().items() if name in imported}
    assert "scrapy" in providers
    assert [name for name, found in providers.items() if not found & {*declared, "focuscrawl"}] == []


@pytest.mark.parametrize(
    ("code", "words", "stems"),
    [
        ("en", "universities organizations emergency cycling added", "universiti organiz emergenc cycl add"),
        ("de", "häuser ärztinnen systeme straßen", "haus arztinn system strass"),
        ("no", "syklistene havets personlige", "syklist hav person"),
        ("id", "pembelajaran bersepeda makanannya", "ajar sepeda makan"),
        ("nl", "fietsers mogelijkheden", "fietser molijk"),
        ("es", "bicicletas revoluciones", "biciclet revolu"),
        ("fr", "cyclistes heureusement", "cyclist heureux"),
        ("tr", "bisikletlerin", "bisiklet"),
        ("ru", "велосипедами", "велосипед"),
    ],
)
def test_stems_are_those_of_stored_crawls_and_models(code, words, stems):
    assert list(map(Language(code).stem, words.split())) == stems.split()
