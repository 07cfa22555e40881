"""The state of a stored crawl in figures."""

from typing import Any

from focuscrawl.collection.freshness import freshness_and_age
from focuscrawl.collection.items import timestamp
from focuscrawl.collection.prospects import named_hosts, prospects_of
from focuscrawl.config.arguments import STORED_DEFAULTS
from focuscrawl.core.cells import counted, one_line
from focuscrawl.store import Store
from focuscrawl.store.queue.hosts import HostYield

_ALIVE_SECONDS = 30
_RECENT = 100
_NAMED_HOSTS = 10
_ENDING_NAMES = {"shutdown": "interrupted"}


def status_of(store: Store) -> dict[str, Any]:
    runs = store.history.latest_runs(100)
    running = [run for run in runs if not run.ending and store.db.now() - run.seen_at < _ALIVE_SECONDS]
    if not store.db.shared:
        running = [run for run in running[:1] if run == runs[0] and store.db.is_claimed()]
    outcomes, (searching, last_seq) = store.history.outcomes(), store.history.discovery()
    recent = store.pages.count_collected(last_seq - _RECENT)
    collected = store.pages.count_collected()
    freshness, age = freshness_and_age(store, collected) or (None, None)
    precision = store.get("precision")
    last, prospects = runs[0] if runs else None, prospects_of(store)
    return {
        "topic": store.topic,
        "state": store.db.location,
        "arguments": store.get("choices", {}),
        "workers": len(running),
        "requests": sum(outcomes.values()),
        "pages": store.pages.count(),
        "on_topic": collected,
        "harvest_rate": round(collected / max(1, searching), 4),
        "recent_harvest_rate": round(recent / max(1, min(searching, _RECENT)), 4),
        "queued": store.urls.queued(),
        "pages_left": prospects.pages_left,
        "best_hosts": [host._asdict() for host in prospects.hosts[:_NAMED_HOSTS]],
        "hosts": store.history.hosts_fetched(),
        "labels": store.verdicts.count_labels(),
        "precision": precision and precision | {"time": timestamp(precision["time"])},
        "freshness": freshness and round(freshness, 4),
        "age_days": age and round(age, 3),
        "outcomes": outcomes,
        "refusals": store.urls.parked(),
        "hosts_in_trouble": store.hosts.in_trouble(_NAMED_HOSTS),
        "last_run": last and {
            "spider": last.spider,
            "started_at": timestamp(last.started_at),
            "budget": last.budget,
            "ending": _ENDING_NAMES.get(last.ending, last.ending) or ("running" if last in running else "killed"),
        },
    }  # fmt: skip


def status_lines(status: dict[str, Any]) -> list[str]:
    arguments = (
        f"{k}={','.join(v) if isinstance(v, list) else v}"
        for k, v in status["arguments"].items()
        if v != STORED_DEFAULTS.get(k) or k in ("strategy", "scope", "media")
    )
    rows = {
        "Topic": f"{status['topic']} ({', '.join(arguments)})",
        "State": status["state"],
        "Running": counted(status["workers"], "worker") if status["workers"] else "",
        "Last run": status["last_run"] and "{spider}, started {started_at}: {ending}".format_map(status["last_run"]),
        "Collection": f"{status['on_topic']:,} on topic, of {counted(status['pages'], 'page')} "
        f"on {counted(status['hosts'], 'host')}",
        "Requests": f"{status['requests']:,}",
        "Harvest": f"{status['harvest_rate']:.0%}; {status['recent_harvest_rate']:.0%} lately",
        "Queued": f"{status['queued']:,}",
        "Left": "" if status["pages_left"] is None else f"about {status['pages_left']:,} on topic among those queued",
        "Best hosts": named_hosts([HostYield(**host) for host in status["best_hosts"][:5]]),
        "Labels": f"{status['labels']:,}" if status["labels"] else "",
        "Precision": status["precision"] and _precision(**status["precision"]),
        "Freshness": ""
        if status["freshness"] is None
        else f"{status['freshness']:.0%} of copies are current (estimated)",
        "Age": ""
        if status["age_days"] is None
        else f"{status['age_days']:.1f} days out of date on average (estimated)",
        "Outcomes": _tally(status["outcomes"]),
        "Not followed": _tally(status["refusals"]),
        "In trouble": ", ".join(f"{host} ({why})" for host, why in status["hosts_in_trouble"].items()),
    }
    return [f"{name:13}{one_line(value)}" for name, value in rows.items() if value]


def _precision(on_topic: int, sampled: int, time: str) -> str:
    return f"{on_topic / sampled:.0%} ({on_topic:,} of a sample of {sampled:,}, on {time[:10]})"


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items(), key=lambda entry: -entry[1]))
