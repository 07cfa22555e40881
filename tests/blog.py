"""A generated blog with a template, tag pages, archives and pagination."""

from html import escape

from tests.sites import prose

TAGLINE = "Notes on birds, and on everything else that a household of bird lovers gets up to."
PER_PAGE = 5


def blog(subjects, tags_of=lambda number, subject: [subject], teasers=True):
    """One post for each subject in the list. Titles and URLs say nothing about them."""
    posts = [(number, subject, tags_of(number, subject)) for number, subject in enumerate(subjects)]
    tags = sorted({tag for *_, own in posts for tag in own})
    cloud = "".join(f'<li><a href="/tag/{tag}/">{tag}</a></li>' for tag in tags)

    def layout(title, content):
        return (
            f"<!doctype html><html lang=en><title>{escape(title)} | Bird Lovers</title><body>"
            f'<div><p>{TAGLINE}</p>{content}</div><div class="sidebar"><ul>{cloud}</ul></div>'
        )

    def filing(own):
        return "<p>" + " ".join(f'<a rel="tag" href="/tag/{tag}/">{tag}</a>' for tag in own) + "</p>"

    def listing(root, shown):
        pages = {}
        for start in range(0, len(shown), PER_PAGE):
            entries = "".join(
                f'<article><h2><a href="/post/{number}">Day {number}</a></h2>'
                f"<p>{prose(subject, number)[:200] if teasers else 'A new entry.'}</p></article>"
                for number, subject, _ in shown[start : start + PER_PAGE]
            )
            index = start // PER_PAGE + 1
            older = f'<a href="{root}page/{index + 1}/">Older</a>' if start + PER_PAGE < len(shown) else ""
            pages[root if index == 1 else f"{root}page/{index}/"] = layout("Posts", entries + older)
        return pages

    pages = listing("/", posts)
    for tag in tags:
        pages |= listing(f"/tag/{tag}/", [post for post in posts if tag in post[2]])
    for number, subject, own in posts:
        pages[f"/post/{number}"] = layout(
            f"Day {number}", f"<article><p>{prose(subject, number)}</p>{filing(own)}</article>"
        )
    return pages
