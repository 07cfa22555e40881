"""Made-up hosts behind one loopback proxy, whose answers a test can spoil."""

import random

from tests.sites import Answer, page, prose, redirect

CHECK = "<title>Ein Moment</title><p>Wir prüfen Ihren Browser. Bitte warten Sie. Anfrage {:x}-1</p>"
REFUSALS = {
    "403": lambda url: Answer("Forbidden", 403),
    "browser check": lambda url: CHECK.format(random.getrandbits(60)),
    "login": lambda url: page("finance", "login") if "/login" in url else redirect(f"/login?next={url}", 302),
    "login with a token": lambda url: (
        page("finance", "login") if "/login" in url else redirect(f"/login/{random.getrandbits(60):x}", 301)
    ),
    "plain notice": lambda url: Answer("Down for maintenance.", headers={"Content-Type": "text/plain"}),
    "consent": lambda url: page("finance", "consent", extra=f"<p>{prose('finance', 'terms')}</p>"),
    "404": lambda url: Answer("Not here", 404),
}


def tree(hosts, size, fan=3):
    """By absolute URL, as a proxy is asked."""
    return {
        f"http://h{host}.test/{n}": page("birds", (host, n), [f"/{m}" for m in range(size) if (m - 1) // fan == n])
        for host in range(hosts)
        for n in range(size)
    }


def seeds(hosts):
    return ",".join(f"http://h{host}.test/0" for host in range(hosts))


class ProxiedWeb:
    """While `trouble(url)` is set, it answers in place of `pages`. If it returns None, the connection is dropped."""

    def __init__(self, user, serve, pages):
        self.pages, self.trouble, self.served = pages, None, []
        self.site = serve(self)
        user.env["http_proxy"] = self.site.url.removeprefix("http://")

    def get(self, url, default=None):
        return lambda _: self._answer(url)

    def _answer(self, url):
        if trouble := self.trouble:
            return trouble(url)
        return self.well(url)

    def well(self, url):
        if url not in self.pages:
            return Answer("not found", 404)
        self.served.append(url)
        return self.pages[url]

    def refuse_after(self, count, refusal):
        self.trouble = lambda url: self.well(url) if len(self.served) < count or "robots" in url else refusal(url)
