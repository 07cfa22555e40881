"""Queue what a batch of fetches points to: links, redirect targets and sitemaps."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from focuscrawl.crawl.duplicates import CANONICAL
from focuscrawl.focus import evidence
from focuscrawl.focus.evidence import Referrer
from focuscrawl.focus.gates import UNREACHABLE, Gate
from focuscrawl.focus.learner import ON_TOPIC, Learner
from focuscrawl.focus.memory import Visit
from focuscrawl.records import Clue, Errand, Lead, Result, Tier, Yield
from focuscrawl.store import Store
from focuscrawl.store.leads import Known
from focuscrawl.web.robots import ROBOTS_REFUSAL
from focuscrawl.web.sitemaps import INDEX_PLACE

_PROMISING = 0.25  # A refresh follows a new link before its revisits only if the link or its page scores well.
_SEED_SITEMAP_WORTH, _OTHER_SITEMAP_WORTH = 0.7, 0.2
_MAX_SITEMAPS = 200


@dataclass
class Sighting:
    """The links of one page."""

    referrer: Referrer
    clues: Sequence[Clue]
    only_new: bool = False  # The page is no fresh witness, so links already known gain nothing from it.
    visit: Visit | None = None


@dataclass
class Batch:
    sightings: list[Sighting] = field(default_factory=list)
    direct: list[Lead] = field(default_factory=list)  # Redirect targets and sitemaps.
    offers: list[tuple[str, float]] = field(default_factory=list)  # For Leads.advertise.
    yields: list[tuple[str, Yield]] = field(default_factory=list)  # By URL pattern.


class Linking:
    """`refresh_allowance` is how many new links a refresh may put before its revisits; None outside a refresh."""

    def __init__(self, store: Store, learner: Learner, gate: Gate, refresh_allowance: int | None) -> None:
        self._store, self._learner, self._gate, self._allowance = store, learner, gate, refresh_allowance

    def add_sitemaps(self, parent: Lead, zone: int, clues: Sequence[Clue], batch: Batch) -> None:
        """A sitemap costs a request and is no page, so each further one is worth less. `relevance` holds its worth."""
        worth = _SEED_SITEMAP_WORTH if parent.depth == 0 else _OTHER_SITEMAP_WORTH
        if clues and clues[0].link.place == INDEX_PLACE and parent.errand == Errand.SITEMAP:
            worth = 0.9 * parent.relevance
        for number, clue in enumerate(clues[:_MAX_SITEMAPS]):
            lead = evidence.first_lead(clue, Tier.LINK, number, zone)._replace(errand=Errand.SITEMAP.value, depth=1)
            batch.direct.append(lead._replace(parent=parent.id, relevance=worth / (1 + number / 4)))

    def follow_redirect(self, result: Result, batch: Batch) -> None:
        lead, target, leads = result.lease.lead, result.clues[0], self._store.leads
        leads.close(lead.id, None if target.id == lead.id else target.id)
        record = leads.get(target.id)
        if target.id == lead.id:
            if target.link.url != lead.url:  # The site insists on another spelling of the same URL.
                batch.offers += leads.respell(lead, target.link.url)
            return
        if lead.errand == Errand.REVISIT and record and record.alias_of == lead.id:  # It moved to its own alias.
            leads.unalias(target.id)
        if lead.tier == Tier.EXAMPLE and record and (page := leads.final(target.id)):
            self._store.pages.label(page.lead.id, True, example=True)
        if lead.depth == 0:
            self._widen_scope(target.host)
        if lead.errand == Errand.REVISIT:
            lead = lead._replace(errand=Errand.VISIT.value, redirects=0)
        batch.direct.append(evidence.redirected(lead, target, result.zone))

    def queue(self, batch: Batch) -> None:
        """Pool each link's evidence with what is stored, score the leads together, and gate them."""
        ids = {clue.id for sighting in batch.sightings for clue in sighting.clues} | {lead.id for lead in batch.direct}
        if not ids:
            return
        known, done = self._store.leads.look_up(ids)
        changed: dict[int, Lead] = {}

        def current(identity: int) -> Lead | None:
            return changed.get(identity) or (known[identity].lead if identity in known else None)

        for sighting in batch.sightings:
            for position, clue in enumerate(sighting.clues):
                if clue.id not in done and ((earlier := current(clue.id)) is None or not sighting.only_new):
                    changed[clue.id] = evidence.with_link(earlier, clue, position, sighting.referrer)
        for lead in batch.direct:
            if lead.id not in done:
                earlier = current(lead.id)
                changed[lead.id] = evidence.merged(earlier, lead) if earlier else lead
        leads = list(changed.values())
        entries = [
            Known(lead, priority, self._reason_to_park(lead, known.get(lead.id)))
            for lead, priority in zip(leads, self._learner.priorities(leads), strict=True)
        ]
        if self._allowance is not None:
            entries.sort(key=lambda entry: -entry.priority)
            entries = [entry if entry.lead.id in known else self._for_refresh(entry) for entry in entries]
        batch.offers += self._store.leads.put(entries)

    def _for_refresh(self, entry: Known) -> Known:
        lead, score = entry.lead, entry.priority - entry.lead.tier
        if lead.tier >= Tier.SPARE or entry.reason:
            return entry
        parent = self._learner.memory.visits.get(lead.parent)
        tier = Tier.SPARE
        if self._allowance and (score >= _PROMISING or (parent and parent.score >= ON_TOPIC)):
            tier, self._allowance = Tier.FRESH, self._allowance - 1
        return Known(lead._replace(tier=int(tier)), tier + score)

    def _reason_to_park(self, lead: Lead, before: Known | None) -> str:
        if before is None:
            return self._gate.refusal(lead)
        # The gate cannot see what robots.txt said or what a name resolved to.
        same_address = before.reason.startswith("private") and lead.reach == before.lead.reach
        if same_address or before.reason in ("", ROBOTS_REFUSAL, CANONICAL, UNREACHABLE):
            return before.reason
        return self._gate.refusal(lead)

    def _widen_scope(self, host: str) -> None:
        """A seed that has moved is still a seed."""
        hosts = self._store.get("seed_hosts", [])
        if host not in hosts:
            self._store.put("seed_hosts", [*hosts, host])
            if self._gate.hosts is not None and not self._gate.subdomains:
                self._gate.hosts |= {host.removeprefix("www.")}
