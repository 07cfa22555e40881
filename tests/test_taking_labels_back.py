"""`label --list`, `--clear` and the undo key, and the precision that `status` keeps."""

import json

from tests.sites import mixed_site


def test_labels_are_listed_cleared_and_undone(user, serve, state):
    site = serve(mixed_site(birds=4, others=3))
    example, wrong = f"{site.url}/birds/1", f"{site.url}/birds/0"
    user.crawl(site, examples=example, state=state)

    def run(command, *words, **options):
        return user.run(command, "birds", *words, "--state", state, **options).out

    def verdicts():
        return {item["url"]: (item["score"], item["judged_by"]) for item in user.stored(state, off_topic=True).items}

    before = verdicts()
    run("label", wrong, "--off-topic")
    assert sorted(line.split("  ")[0] for line in run("label", "--list").splitlines()) == ["example", "off topic"]
    assert "Cleared 1 label" in run("label", wrong, "--clear") and verdicts() == before
    assert "Labelled 0 on topic and 0 off" in run("label", "--sample", "4", stdin="u\nn\nn\nn\nu\nu\nu\nq\n")
    assert verdicts() == before

    run("label", example, "--clear")
    score, judged_by = verdicts()[example]
    assert score >= 0.5 and judged_by == "text" and "No page" in run("label", "--list")

    run("label", "--sample", "4", stdin="n\nu\ny\ny\ny\nn\n")
    precision = json.loads(run("status", "--json"))["precision"]
    assert (precision["on_topic"], precision["sampled"]) == (3, 4) and "75% (3 of" in run("status")
