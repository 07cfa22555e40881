"""Open a crawl: check everything first, then store the arguments and queue the seeds."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from focuscrawl.config.arguments import Arguments
from focuscrawl.config.options import Options
from focuscrawl.core.cells import counted
from focuscrawl.core.errors import FocusError, Warn
from focuscrawl.core.packing import pack_links
from focuscrawl.core.records import Document, FetchPurpose, Link, Tier, Zone
from focuscrawl.focus import evidence
from focuscrawl.focus.gating import gate as gates
from focuscrawl.focus.gating.gate import Gate
from focuscrawl.focus.gating.traps import MALFORMED
from focuscrawl.focus.learner import Learner
from focuscrawl.focus.ranking.sources import Sources
from focuscrawl.focus.text.analysis import analyse_link
from focuscrawl.learning.modelfile import current_model
from focuscrawl.learning.restoring import (
    build_learner,
    judge_stored_pages,
    keep_examples,
    restore_learner,
    stored_choices,
)
from focuscrawl.store import Store
from focuscrawl.store.queue.urls import QueueEntry
from focuscrawl.topics.inputs import Inputs, gather_inputs
from focuscrawl.topics.topic import Topic, load_topic
from focuscrawl.web.locating.robots import ROBOTS_LIFETIME, ROBOTS_REFUSAL
from focuscrawl.web.locating.urls import hide_passwords, host_of, url_id

_SEEDS_AT_ONCE = 1000


@dataclass(frozen=True)
class OpenedCrawl:
    """What the parts of one run share."""

    arguments: Arguments
    options: Options
    topic: Topic
    store: Store
    learner: Learner
    gate: Gate
    run: int  # Its number in the store.
    choices: dict[str, Any]
    credentials: dict[str, tuple[str, str]]
    is_new: bool
    new_strategy: bool  # Or new words. Either way, no score in the queue holds any more.
    searches_the_web: bool


def open_crawl(arguments: Arguments, options: Options, say: Warn, warn: Warn, starts: bool) -> OpenedCrawl:
    """Without `starts`, the crawl must exist, and it is given no new place to start from."""
    topic = load_topic(arguments.topic, warn)
    store = (Store if starts else Store.existing)(topic.name, arguments.state)
    resuming = not arguments.restart and store.exists()
    if store.topic != topic.name:
        topic = load_topic(store.topic)
    before = stored_choices(store if resuming else None)
    choices = before | arguments.choices
    importing = arguments.mode == "import"  # It leaves the topic's seeds to a crawl, which may be given others.
    own_seeds = importing or (resuming and store.get("own_seeds", False))
    inputs = gather_inputs(topic, arguments.seeds, arguments.examples, warn, own_seeds) if starts else Inputs()
    learner = build_learner(topic, choices, options, current_model(topic, store if resuming else None, warn), warn)
    topic = learner.context.topic
    reach, language = Zone.ANY, ""
    # A later run goes on searching only at the service that the crawl began with, and only while it is given no seeds.
    service = sha256(f"{options.focus_search.lower()} {hide_passwords(options.focus_search_url)}".encode()).hexdigest()
    searched = resuming and store.get("search_service") == service and not (own_seeds or arguments.seeds)
    if not (resuming or inputs.seeds or inputs.example_urls or arguments.own_start):
        if arguments.search is False:
            raise FocusError("-a search=0 leaves nowhere to start; give start URLs with -a seeds=")
        searched = True
        inputs.seeds, reach, articles, language = _search_for_seeds(topic, options, say)
        inputs.example_documents += articles
    store.db.claim(exclusive=arguments.restart)
    bars = []
    if arguments.restart and _holds_anything(store):
        with suppress(FocusError):  # A damaged crawl must not block a new start.
            bars = store.takedowns.rows()
        say(f"Starting over; the earlier crawl is kept in {store.db.set_aside()}.")
    is_new = not store.exists()
    store.create()
    if topic.reading and starts:
        say(topic.reading)
    if not is_new and starts and not importing:
        say(f"Resuming the crawl in {store.db.location}.")

    def store_arguments() -> None:
        store.takedowns.add(bars)
        store.put("choices", choices)
        store.put("agent", options.robotstxt_user_agent or options.user_agent.partition("/")[0])
        if choices["render"] != before["render"]:  # Unrendered shells all look alike, like a trap.
            store.history.forget_patterns()
            store.urls.revive([gates.STALE_PATTERN, gates.IDLE_PARAMETER])
        if before["traps"] and not choices["traps"]:
            store.urls.revive([gates.STALE_PATTERN, gates.IDLE_PARAMETER, *MALFORMED])
        if added := set(choices["media"]) - set(before["media"]):
            store.urls.send_again(FetchPurpose.VISIT, Tier.LINK, [(i, 0.5) for i in store.history.unwanted(added)])
        if store.get("wanted") != (wanted := [choices["media"], list(topic.kept_languages)]):
            store.pages.admit(*wanted)
            store.put("wanted", wanted)
        if choices["listings"]:
            store.pages.admit_listings()
        if searched:
            store.put("search_service", service)
            store.put("search_language", store.get("search_language", language))
        if arguments.seeds:
            store.put("own_seeds", True)
        if options.files_store:
            store.put("files_store", options.files_store)
        store.put(
            "signed_in",
            sorted(
                {
                    *store.get("signed_in", []),
                    *arguments.signed_in,
                    *(host_of(f"{origin}/") for origin in inputs.credentials),
                }
            ),
        )
        keep_examples(store, inputs.example_documents)
        _queue_inputs(store, learner, inputs, reach)
        rules = [choices[name] for name in ("scope", "media", "allow", "deny")]
        _revive(store, [*rules, options.depth_limit, options.focus_obey_nofollow])

    store.db.transact(store_arguments)
    restore_learner(learner, store)
    new_words = _follow_changed_words(store, learner, say)
    if starts and choices["strategy"] == "learned":
        searches = options.focus_site_search and not topic.takes_anything
        learner.sources = Sources(learner.context, options.focus_sitemaps, searches, store.get("signed_in"))
    gate, run = build_gate(store, choices, options), store.history.begin_run(arguments.mode, arguments.budget)
    if choices["scope"] == "seeds" and gate.hosts is not None:  # Those of a long list are not all stored yet.
        gate.hosts |= {host_of(url).removeprefix("www.") for url in inputs.seeds}
    new_strategy = choices["strategy"] != before["strategy"] or new_words
    searches = (searched if arguments.search is None else arguments.search) and starts and not topic.takes_anything
    return OpenedCrawl(
        arguments,
        options,
        topic,
        store,
        learner,
        gate,
        run,
        choices,
        inputs.credentials,
        is_new,
        new_strategy,
        searches,
    )


def _follow_changed_words(store: Store, learner: Learner, say: Warn) -> bool:
    """Judge the stored pages again if the topic's words or languages are not those that judged them."""
    topic = learner.context.topic
    now, before = [topic.definition, sorted(topic.languages)], store.get("definition")
    if changed := before not in (None, now):
        learner.learn_now()
        joined, left = judge_stored_pages(learner, store)
        what = "words" if before[0] != now[0] else "languages"
        moves = f"{counted(joined, 'stored page')} joined the collection, {left:,} left it"
        say(f"The topic's {what} have changed: {moves}.")
    store.put("first_definition", store.get("first_definition", topic.definition))
    store.put("definition", now)
    store.put("topic", topic.name)
    return changed


def build_gate(store: Store, choices: dict[str, Any], options: Options) -> Gate:
    scope = choices["scope"]
    hosts = None if scope == "web" else store.hosts.seeds() if scope == "seeds" else scope
    paths: dict[str, list[str]] = {}
    for host, slash, path in (entry.removeprefix("www.").partition("/") for entry in hosts or ()):
        paths.setdefault(host, []).append(slash + path)
    return Gate(
        None if hosts is None else frozenset(paths),
        paths={host: folders for host, folders in paths.items() if all(folders)},
        allow=choices["allow"],
        deny=choices["deny"],
        subdomains=isinstance(scope, list),
        media=frozenset(choices["media"]),
        max_depth=options.depth_limit,
        obey_nofollow=options.focus_obey_nofollow,
        cut_patterns=set(store.history.cut_patterns()),
        reads_feeds=options.focus_sitemaps and choices["strategy"] == "learned",
        finds_traps=choices["traps"],
        bars=store.takedowns.bars(),
    )


def _holds_anything(store: Store) -> bool:
    """A damaged or emptied crawl can be set aside, but another topic's or a newer one is still refused."""
    try:
        if store.db.has_tables() and store.get("format") is None:
            return True
    except FocusError:
        return True
    return store.exists()


def _search_for_seeds(topic: Topic, options: Options, say: Warn) -> tuple[list[str], Zone, list[Document], str]:
    if topic.takes_anything:
        raise FocusError("topic=any has nowhere to start; give start URLs with -a seeds=")
    from focuscrawl.seeding import find_seeds

    return find_seeds(topic, options.focus_search, options.focus_search_url, options.user_agent, say)


def _queue_inputs(store: Store, learner: Learner, inputs: Inputs, reach: Zone) -> None:
    first, later = inputs.seeds[:_SEEDS_AT_ONCE], inputs.seeds[_SEEDS_AT_ONCE:]
    tiers = dict.fromkeys(first, Tier.SEED) | dict.fromkeys(inputs.example_urls, Tier.EXAMPLE)
    queue_given_urls(store, learner, tiers, reach)
    digest = sha256("\n".join(later).encode()).hexdigest()
    if later and store.get("long_seed_list") != digest:
        store.backlog.add(0, int(reach), len(first), pack_links(list(map(Link, later))))
        store.put("long_seed_list", digest)


def queue_given_urls(store: Store, learner: Learner, tiers: Mapping[str, Tier], reach: int, start: int = 0) -> None:
    known, done = store.urls.look_up(map(url_id, tiers))
    records = []
    for position, (url, tier) in enumerate(tiers.items(), start):
        record = evidence.first_record(analyse_link(Link(url)), tier, position, int(reach))
        if record.id not in done:
            records.append(evidence.merged(known[record.id].record, record) if record.id in known else record)
        elif tier == Tier.EXAMPLE and (stored := store.urls.final(record.id)):
            store.verdicts.label(stored.record.id, True, example=True)
    store.hosts.mark_seeds(set(map(host_of, tiers)))
    store.urls.raise_host_priority(store.urls.put(list(map(QueueEntry, records, learner.priorities(records)))))


def _revive(store: Store, rules: list[Any]) -> None:
    """Give refused URLs another chance when the rules have changed, or robots.txt may have."""
    store.urls.revive([gates.UNREACHABLE])
    rules = [*rules, len(store.hosts.seeds())]
    if store.get("gate_rules") != rules:
        store.urls.revive(gates.CHANGEABLE)
        store.put("gate_rules", rules)
    if store.db.now() - store.get("robots_revived_at", 0) > ROBOTS_LIFETIME:
        store.urls.revive([ROBOTS_REFUSAL])
        store.put("robots_revived_at", store.db.now())
