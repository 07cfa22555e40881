import argparse
import re
import sys
from typing import TYPE_CHECKING

from focuscrawl.cli import TopicCommand, warn
from focuscrawl.core.cells import counted, one_line
from focuscrawl.core.errors import FocusError, program

if TYPE_CHECKING:
    from focuscrawl.store import Store

_SHOWN_PAGES = 20


class Command(TopicCommand):
    """Remove pages or hosts for good, and keep them from coming back"""

    operands = "URL|HOST..."

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--yes", action="store_true", help="do not ask first")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--list", action="store_true", help="show what is barred")
        action.add_argument("--undo", action="store_true", help="lift a bar, so that a crawl may fetch the pages anew")

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.collection.items import timestamp
        from focuscrawl.store import Store

        if opts.list == bool(operands):
            raise FocusError("--list takes no URL or host" if opts.list else "name a URL or a host")
        names = list(dict.fromkeys(map(_name_of, operands)))
        with Store.existing(topic, opts.state) as store:
            if opts.list:
                lines = [f"{timestamp(at)}  {one_line(name)}" for name, at in store.takedowns.listed()]
                return print("\n".join(lines) or "Nothing is barred.")
            _claim(store)
            if opts.undo:
                _lift(store, names)
            else:
                _forget(store, names, ask=not opts.yes)


def _name_of(operand: str) -> str:
    """A normalised URL, or a host if there is no slash."""
    from focuscrawl.topics.userfiles import as_url
    from focuscrawl.web.locating.urls import host_of, normalise

    if not (url := normalise(as_url(operand) or "")) or "*" in host_of(url):
        raise FocusError(f"{operand!r} is neither an http(s) URL nor a host")
    if "/" in operand or "?" in operand:
        return url
    if re.search(r":\d+$", operand):
        raise FocusError(f"a host is barred on all its ports, so write {host_of(url)}; for one page, give its URL")
    return host_of(url)


def _claim(store: "Store") -> None:
    """A running crawl would keep the pages in memory, and could store them again."""
    if store.db.read_only:
        raise FocusError(f"cannot change {store.db.location}: it is read-only")
    try:
        store.db.claim(exclusive=True)
    except FocusError as error:
        raise FocusError(
            f"a crawl is running on {store.db.location}; stop it first, and resume it afterwards"
        ) from error


def _forget(store: "Store", names: list[str], ask: bool) -> None:
    from focuscrawl.collection.forgetting import forget

    takedown = store.takedowns.plan(names)
    pages = counted(len(takedown.pages), "stored page")
    print(f"This removes {pages}, with every version and saved file{':' if takedown.pages else '.'}")
    for url in list(takedown.pages.values())[:_SHOWN_PAGES]:
        print(f"  {one_line(url)}")
    if len(takedown.pages) > _SHOWN_PAGES:
        print(f"  and {len(takedown.pages) - _SHOWN_PAGES:,} more")
    print(
        "It bars " + one_line(", ".join(name if "/" in name else f"{name} with its subdomains" for name in names)) + "."
    )
    if ask:
        print("The pages cannot be restored. Go on? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise FocusError("nothing was removed; answer y, or add --yes")
    forget(store, takedown, warn)
    print(f"Removed {pages}. Earlier exports and feeds are unchanged.")


def _lift(store: "Store", names: list[str]) -> None:
    from focuscrawl.web.locating.bars import key_of

    barred = [name for name, _ in store.takedowns.listed()]
    lifted = [name for name in barred if key_of(name) in map(key_of, names)]
    if unknown := [name for name in names if key_of(name) not in map(key_of, lifted)]:
        raise FocusError(f"{unknown[0]} has no bar of its own; `{program()} forget --list` shows them")

    def lift() -> None:
        store.takedowns.lift(lifted)
        store.put("bar_lifted_at", store.db.now())

    store.db.transact(lift)
    print(f"Lifted {counted(len(lifted), 'bar')}. The next crawl may fetch what no other bar covers.")
