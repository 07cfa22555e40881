"""A file as people really save it reads like a clean one."""

import pytest

from focuscrawl.core.errors import FocusError
from focuscrawl.topics.inputs import gather_inputs
from focuscrawl.topics.topic import Topic, load_topic, slug_of
from focuscrawl.topics.userfiles import split_urls, urls_in
from focuscrawl.web.locating.urls import normalise

A, B = "https://a.test/x,y;z", "https://b.test/"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"# Blåmeis\r\n\r\n  {A}  # first\r\nb.test\r\n",
        "HTTPS://A.TEST/x,y;z\rHTTPS://B.TEST\r",
        f'My start pages;;\n;;\nName;URL;Note\nÅs;"{A}";\nB;b.test;see https://c.test\n',
        f'name,address\n"A, first","{A}"\nB,{B}\n',
        f"- [First]({A})\n- [Second]({B})\n",
        f"1\t{A}\n2\t{B}\n",
        f"- {A} (best)\n- <{B}>\n",
        f'<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="{A}">a</A><A HREF="place:x"><DT><A HREF="{B}">b</A>',
        f'{{"roots": {{"children": [{{"url": "{A}"}}, {{"url": "{B}"}}]}}}}',
    ],
)
def test_url_lists(text, encoding):
    warnings = []
    assert [normalise(url) for url in urls_in(text.encode(encoding), "list", warnings.append)] == [A, B]
    assert warnings == []


def test_a_line_that_is_no_url_is_named_and_the_rest_is_used():
    warnings = []
    assert urls_in(f'{B}\n\n"ask Kim\nftp://old.test\n{A}'.encode(), "list", warnings.append) == [B, A]
    assert [warning.partition(":")[0] for warning in warnings] == ["list, line 3", "list, line 4"]


def test_an_argument_is_split_only_at_a_comma_before_http():
    assert split_urls(f"{A}, {B},") == [A, B]


def test_examples_may_be_a_list_a_document_or_a_folder(tmp_path):
    (tmp_path / "list.txt").write_text(f"{A}\n{B}\n")
    (tmp_path / "essay.txt").write_text(f"Birds nest in spring. {'They sing. ' * 40} See {B}")

    def gather(path):
        inputs = gather_inputs(Topic("birds", {}), "", str(path), print, resuming=False)
        return inputs.example_urls, len(inputs.example_documents)

    assert [gather(tmp_path / name) for name in ("list.txt", "essay.txt", "")] == [([A, B], 0), ([], 1), ([], 2)]


@pytest.fixture
def topic_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seeds/cycling").mkdir(parents=True)
    return tmp_path / "seeds/cycling/topic.toml"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_users_own_topic_comes_first_however_it_was_saved(topic_file, encoding):
    topic_file.write_bytes("Words = [\u201csykkelløp\u201d, \"bike\"]\r\navoid = 'motor, moped'\r\n".encode(encoding))
    topic = load_topic("Cycling")
    assert (topic.phrases, topic.avoid, topic.seeds) == (("sykkelløp", "bike"), {"": ("motor", "moped")}, ())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('wrods = ["a"]', "unknown key 'wrods'; did you mean 'words'"),
        ('format = 2\nwords = ["a"]', "format 2"),
        ('words = ["a"', "not valid TOML"),
        ("words = [1]", "list of quoted words"),
        ('[words]\nen = ["a"]\nlanguages = ["en"]', "move 'languages' above"),
    ],
)
def test_a_bad_topic_file_names_the_cause(topic_file, content, message):
    topic_file.write_text(content)
    with pytest.raises(FocusError, match=message):
        load_topic("cycling")


def test_topic_names_make_safe_and_distinct_folders():
    slugs = [slug_of(name) for name in ("../../etc", "C", "C++", "C#", "自行车", "x" * 400)]
    assert len(set(slugs)) == 6 and all("/" not in slug and "." not in slug and len(slug) < 90 for slug in slugs)


@pytest.mark.parametrize("path", ["map/59.9,10.7", "wiki/Oslo,_Norway", "files/Bird report.pdf"])
def test_a_comma_or_a_space_inside_a_url_does_not_cut_it(path):
    urls = [f"https://{name}.test/{path}" for name in "abc"]
    assert urls_in("\n".join(urls).encode(), "list", pytest.fail) == urls
    assert urls_in("\n".join(f"{url},5" for url in urls).encode(), "list", pytest.fail) == urls


def test_a_topic_can_be_named_by_its_folders_path_and_commas_tell_topics_apart():
    assert load_topic("seeds/cycling/") == load_topic("cycling")
    assert slug_of("black, holes") != slug_of("black holes")


def test_a_list_that_cannot_be_read_as_text_says_how_to_save_it():
    with pytest.raises(FocusError, match="save it as UTF-8"):
        urls_in(f"{A}\n{B}".encode("utf-16-le"), "list.txt", print)
