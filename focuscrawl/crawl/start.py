"""Open a crawl: check everything first, then store the arguments and queue the seeds."""

from dataclasses import dataclass
from typing import Any

from focuscrawl.crawl.arguments import Arguments, Options
from focuscrawl.crawl.inputs import Inputs, gather_inputs
from focuscrawl.crawl.recall import build_learner, keep_examples, recall, stored_choices
from focuscrawl.errors import FocusError
from focuscrawl.focus import evidence, gates
from focuscrawl.focus.gates import Gate
from focuscrawl.focus.learner import Learner
from focuscrawl.modelfile import load_model
from focuscrawl.records import Errand, Link, Tier, Zone
from focuscrawl.store import Store
from focuscrawl.store.leads import Known
from focuscrawl.topic import Topic, load_topic
from focuscrawl.userfiles import Warn
from focuscrawl.web.robots import ROBOTS_LIFETIME, ROBOTS_REFUSAL
from focuscrawl.web.urls import host_of, url_id


@dataclass
class Start:
    topic: Topic
    store: Store
    learner: Learner
    choices: dict[str, Any]
    inputs: Inputs
    is_new: bool
    new_strategy: bool


def open_crawl(arguments: Arguments, options: Options, say: Warn, warn: Warn) -> Start:
    topic = load_topic(arguments.topic, warn)
    refresh = arguments.spider == "refresh"
    store = Store.existing(topic.name, arguments.state) if refresh else Store(topic.name, arguments.state)
    resuming = not arguments.restart and store.exists()
    if store.topic != topic.name:
        topic = load_topic(store.topic)
    before = stored_choices(store if resuming else None)
    choices = before | arguments.choices
    own_seeds = resuming and store.get("own_seeds", False)
    inputs = Inputs() if refresh else gather_inputs(topic, arguments.seeds, arguments.examples, warn, own_seeds)
    learner = build_learner(topic, choices, options, load_model(topic.name, store if resuming else None), warn)
    reach = Zone.ANY
    if not (resuming or inputs.seeds or inputs.example_urls):
        inputs.seeds, reach = _search_for_seeds(topic, options, say)
    store.db.claim(exclusive=arguments.restart)
    if arguments.restart and _holds_anything(store):
        say(f"Starting over; the earlier crawl is kept in {store.db.set_aside()}.")
    is_new = not store.exists()
    store.create()
    if not is_new and not refresh:
        say(f"Resuming the crawl in {store.db.location}.")

    def record() -> None:
        store.put("choices", choices)
        if choices["render"] != before["render"]:  # Unrendered shells all look alike, like a trap.
            store.history.forget_patterns()
            store.leads.revive([gates.STALE_PATTERN])
        if added := set(choices["media"]) - set(before["media"]):
            store.leads.send_again(Errand.VISIT, Tier.LINK, [(i, 0.5) for i in store.history.unwanted(added)])
        if store.get("wanted") != (wanted := [choices["media"], list(topic.languages)]):
            store.pages.admit(*wanted)
            store.put("wanted", wanted)
        if arguments.seeds:
            store.put("own_seeds", True)
        if options.files_store:
            store.put("files_store", options.files_store)
        keep_examples(store, inputs.example_documents)
        _queue_given_urls(store, learner, inputs, reach)
        _revive(store, [choices["scope"], choices["media"], options.depth_limit, options.focus_obey_nofollow])

    store.db.transact(record)
    recall(learner, store)
    return Start(topic, store, learner, choices, inputs, is_new, choices["strategy"] != before["strategy"])


def build_gate(store: Store, choices: dict[str, Any], options: Options) -> Gate:
    scope = choices["scope"]
    hosts = None if scope == "web" else store.get("seed_hosts", []) if scope == "seeds" else scope
    return Gate(
        None if hosts is None else frozenset(host.removeprefix("www.") for host in hosts),
        subdomains=isinstance(scope, list),
        media=frozenset(choices["media"]),
        max_depth=options.depth_limit,
        obey_nofollow=options.focus_obey_nofollow,
        cut_patterns=set(store.history.cut_patterns()),
    )


def _holds_anything(store: Store) -> bool:
    """A damaged crawl can be set aside, but another topic's or a newer one is still refused."""
    try:
        store.db.has_tables()
    except FocusError:
        return True
    return store.exists()


def _search_for_seeds(topic: Topic, options: Options, say: Warn) -> tuple[list[str], Zone]:
    if topic.takes_anything:
        raise FocusError("topic=any has nowhere to start; give start URLs with -a seeds=")
    from focuscrawl.seeding import find_seeds

    return find_seeds(topic, options.focus_search, options.focus_search_url, options.user_agent, say)


def _queue_given_urls(store: Store, learner: Learner, inputs: Inputs, reach: Zone) -> None:
    tiers = dict.fromkeys(inputs.seeds, Tier.SEED) | dict.fromkeys(inputs.example_urls, Tier.EXAMPLE)
    known, done = store.leads.look_up(map(url_id, tiers))
    entries = []
    for position, (url, tier) in enumerate(tiers.items()):
        lead = evidence.first_lead(learner.knowledge.analyst.clue(Link(url)), int(tier), position, int(reach))
        if lead.id not in done:
            lead = evidence.merged(known[lead.id].lead, lead) if lead.id in known else lead
            entries.append(Known(lead, learner.priorities([lead])[0]))
        elif (fetches := store.history.fetches_of(lead.id)) and all(fetch.may_pass for fetch in fetches):
            store.leads.send_again(Errand.VISIT, tier, [(lead.id, 0.5)])
        elif tier == Tier.EXAMPLE and (record := store.leads.final(lead.id)):
            store.pages.label(record.lead.id, True, example=True)
    store.leads.advertise(store.leads.put(entries))
    store.put("seed_hosts", list(dict.fromkeys([*store.get("seed_hosts", []), *map(host_of, tiers)])))


def _revive(store: Store, rules: list[Any]) -> None:
    """Give refused URLs another chance when the rules have changed, or robots.txt may have."""
    store.leads.revive([gates.UNREACHABLE])
    rules = [*rules, len(store.get("seed_hosts", []))]
    if store.get("gate_rules") != rules:
        store.leads.revive(gates.CHANGEABLE)
        store.put("gate_rules", rules)
    if store.db.now() - store.get("robots_revived_at", 0) > ROBOTS_LIFETIME:
        store.leads.revive([ROBOTS_REFUSAL])
        store.put("robots_revived_at", store.db.now())
