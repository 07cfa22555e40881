"""Progress and the closing summary: live in a terminal, plain lines anywhere else."""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from focuscrawl.core.cells import counted, one_line
from focuscrawl.core.records import DEFERRED, Outcome
from focuscrawl.crawl.messages import Progress, Summary
from focuscrawl.focus.gating.gate import IDLE_PARAMETER, NOT_ALLOWED, STALE_PATTERN
from focuscrawl.web.locating.urls import hide_passwords

if TYPE_CHECKING:
    from rich.live import Live

_LINE_INTERVAL = 5.0
_DRY = "The crawl has run dry: no page on topic for a while. FOCUS_STOP_WHEN_DRY makes it stop at that point."
_ENDINGS = {
    "budget": "the budget is spent",
    "exhausted": "no link is left",
    "waiting": "only closed or slow hosts are left",
    "capped": "every host with links left has reached FOCUS_MAX_PER_HOST",
    "dry": "it ran dry",
    "items": "it has the pages that were asked for",
    "shutdown": "it was interrupted",
}
_ORDINARY = (Outcome.PAGE, Outcome.UNCHANGED)


class Console:
    def __init__(self, topic: str, enabled: bool = True, live: bool = True) -> None:
        self._topic, self._enabled = topic, enabled
        self._wants_live = enabled and live and sys.stderr.isatty()
        self._live: Live | None = None
        self._line_at = time.monotonic() + _LINE_INTERVAL
        self._dry = False

    def say(self, text: str) -> None:
        if self._enabled:
            with suppress(OSError):  # The terminal may have gone.
                print(one_line(hide_passwords(text)), file=sys.stderr, flush=True)

    def progress(self, progress: Progress) -> None:
        if progress.dry and not self._dry:
            self.say(_DRY)
        self._dry = progress.dry
        if self._wants_live:
            with suppress(OSError):
                self._draw(progress)
        elif progress.sent and time.monotonic() >= self._line_at:
            self._line_at = time.monotonic() + _LINE_INTERVAL
            self.say(f"{progress.sent:,}/{progress.budget:,} requests, {_figures(progress)}")

    def close(self) -> None:
        if self._live:
            with suppress(OSError):
                self._live.stop()
        self._live, self._wants_live = None, False

    def _draw(self, progress: Progress) -> None:
        from rich.console import Console as Terminal
        from rich.live import Live

        if self._live is None:
            self._live = Live(console=Terminal(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
            self._live.start()
        self._live.update(_panel(self._topic, progress), refresh=True)


def _figures(progress: Progress) -> str:
    return (
        f"{progress.found:,} on topic, recent harvest {progress.recent_rate:.0%}, "
        f"{counted(progress.hosts, 'host')}, {progress.queued:,} queued"
    )


def _panel(topic: str, progress: Progress) -> Any:
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    head = Table.grid(padding=(0, 2))
    head.add_row(
        Text(one_line(topic, 24), "bold"),
        ProgressBar(progress.budget, progress.sent, width=28, complete_style="green"),
        Text(f"{progress.sent:,}/{progress.budget:,} requests"),
    )
    finds = [
        Text.assemble(
            (f"  {score:.2f} ", "green"),
            one_line(title, 44),
            " ",
            (one_line(url), "dim"),
            no_wrap=True,
            overflow="ellipsis",
        )
        for score, title, url in progress.latest
    ]
    return Group(head, Text(_figures(progress)), *finds)


def summary_lines(summary: Summary, feeds: Sequence[str], export_command: str) -> list[str]:
    ending = _ENDINGS.get(summary.ending, f"Scrapy closed the spider ({summary.ending})")
    if summary.changes is None:
        harvest = summary.found / summary.sent if summary.sent else 0
        lines = [f"Fetched {summary.sent:,}, {summary.found:,} on topic, harvest rate {harvest:.0%}."]
    else:
        changes = ", ".join(f"{summary.changes[name]:,} {name}" for name in ("new", "changed", "gone"))
        lines = [f"Fetched {summary.sent:,}: {changes}."]
        ending = "every page was visited" if summary.ending == "exhausted" else ending
    resumable = (summary.queued and summary.changes is None) or summary.ending == "shutdown"
    lines.append(
        f"Stopped because {ending}." + (f" {summary.queued:,} queued; the same command resumes." if resumable else "")
    )
    if summary.changes is None and summary.queued and summary.pages_left is not None:
        lines.append(f"About {counted(summary.pages_left, 'more page')} on topic may wait among the known links.")
    if summary.changes is None and summary.best_hosts:
        lines.append(f"Best hosts: {summary.best_hosts}.")
    for title, counts in (("Other outcomes", summary.outcomes), ("Not followed", summary.refusals)):
        ranked = sorted(((count, name) for name, count in counts.items() if name not in _ORDINARY), reverse=True)
        if ranked:
            lines.append(f"{title}: {', '.join(f'{name} {count:,}' for count, name in ranked[:6])}.")
    if summary.changes is None and summary.languages:
        named = ", ".join(f"{code or 'unknown'} {count:,}" for code, count in summary.languages)
        lines.append(f"Nothing was on topic. The pages' languages: {named}. Give words or examples in those.")
    if STALE_PATTERN in summary.refusals or IDLE_PARAMETER in summary.refusals:
        lines.append("If a trap is none, -a traps=off lets its URLs in.")
    if NOT_ALLOWED in summary.refusals and summary.ending == "exhausted" and not summary.found:
        lines.append("-a allow also bars the pages that lead to those you want. Let it match them too, or seed them.")
    if DEFERRED in summary.refusals:
        lines.append("Later runs try again what has failed for now.")
    if hosts := summary.waiting_hosts:
        named = ", ".join(f"{host} ({why})" for host, why in hosts[:3]) + (", …" if len(hosts) > 3 else "")
        lines.append(f"URLs stay queued on {counted(len(hosts), 'host')} closed for now: {named}.")
    if summary.script_shells:
        pages = counted(summary.script_shells, "page")
        lines.append(f"{pages} seemed to need JavaScript rendering; see -a render=browser or -a render=splash.")
    stored = f"The collection has {counted(summary.collection, 'page')}, stored in {summary.location}."
    lines.append(
        f"Results are in {', '.join(feeds)}. {stored}" if feeds else f"{stored} Get them with: {export_command}"
    )
    return lines
