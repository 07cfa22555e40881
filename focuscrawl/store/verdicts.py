"""Whether each stored page is on topic: the judge's scores, and the user's labels, which overrule them."""

from collections.abc import Iterable, Sequence

from focuscrawl.core.records import Role
from focuscrawl.store.engines.database import Database
from focuscrawl.store.schema import COLLECTED


class Verdicts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def judge(self, scores: Sequence[tuple[int, float]], overrule_released: bool = False) -> None:
        frozen = "" if overrule_released else "AND released = 0 AND outdated = 0"
        if overrule_released:
            self._note_departures(identity for identity, score in scores if score < 0.5)
        self._db.run_many(
            f"UPDATE pages SET score = ?, own_score = ?, on_topic = ? WHERE id = ? AND label IS NULL {frozen}",
            [(score, score, int(score >= 0.5), identity) for identity, score in sorted(scores)],
        )
        if scores:
            self._judge_parts([identity for identity, _ in scores], frozen)

    def _judge_parts(self, ids: Sequence[int], frozen: str = "") -> None:
        """An article is collected whole, even if one of its later pages strays from the topic."""
        among = self._db.among(ids)
        parts = self._db.rows(
            f"""SELECT id, own_score, (SELECT score FROM pages AS head WHERE head.id = pages.part_of) FROM pages
            WHERE id IN (SELECT id FROM pages WHERE part_of != 0 AND part_of {{among}}
                UNION SELECT id FROM pages WHERE id {{among}} AND part_of != 0)
            AND label IS NULL {frozen} ORDER BY id""",
            *(among, among),
        )
        for identity, own, first in parts:
            score = max(own, first or 0.0)
            self._db.run("UPDATE pages SET score = ?, on_topic = ? WHERE id = ?", score, int(score >= 0.5), identity)

    def continues(self, identity: int, earlier: int) -> None:
        """Record that a page is a later part of the same article as another."""
        first = self._db.value("SELECT part_of FROM pages WHERE id = ?", earlier) or earlier
        self._db.run("UPDATE pages SET part_of = ? WHERE id = ?", first, identity)

    def reopen(self, identity: int) -> None:
        self._db.run("UPDATE pages SET released = 0 WHERE id = ?", identity)

    def own_score(self, identity: int) -> float:
        """The judge's last score before any label; 0 if it has given none."""
        return float(self._db.value("SELECT own_score FROM pages WHERE id = ?", identity) or 0)

    def most_doubtful(self, limit: int) -> list[int]:
        candidates = "label IS NULL AND exportable = 1 AND withheld = 0 AND gone = 0"
        return self._db.column(f"SELECT id FROM pages WHERE {candidates} ORDER BY abs(score - 0.5), id LIMIT ?", limit)

    def label(self, identity: int, on_topic: bool, example: bool = False) -> None:
        """Set a page's label. An example does not replace an earlier label."""
        if not on_topic:
            self._note_departures([identity])
        self._db.run(
            f"""UPDATE pages SET label = ?, on_topic = ?, score = ?, example = ?{", withheld = 0" * on_topic}
            WHERE id = ? {"AND label IS NULL" if example else ""}""",
            *(int(on_topic), int(on_topic), float(on_topic), int(example), identity),
        )
        self._judge_parts([identity])

    def unlabel(self, identity: int, score: float, withheld: bool) -> None:
        """Give a page back to the judge, whose verdict is `score`."""
        statement = "UPDATE pages SET label = NULL, example = 0, withheld = ? WHERE id = ?"
        self._db.run(statement, int(withheld), identity)
        self.judge([(identity, score)], overrule_released=True)

    def labelled(self) -> list[tuple[int, int, str, str]]:
        """The label, whether it is an example, the URL and the title of each labelled page."""
        statement = "SELECT label, example, url, title FROM pages JOIN urls USING (id) WHERE label IS NOT NULL"
        return self._db.rows(f"{statement} ORDER BY seq")

    def labels(self) -> dict[int, bool]:
        return {i: bool(label) for i, label in self._db.rows("SELECT id, label FROM pages WHERE label IS NOT NULL")}

    def latest_labelled(self, limit: int) -> list[int]:
        return self._db.column("SELECT id FROM pages WHERE label IS NOT NULL ORDER BY seq DESC LIMIT ?", limit)

    def count_labels(self) -> int:
        return int(self._db.value("SELECT count(*) FROM pages WHERE label IS NOT NULL AND example = 0"))

    def listings_are_wanted(self) -> bool:
        """Whether at least half of the user's examples and on-topic labels are listings."""
        roles = self._db.column("SELECT role FROM pages WHERE label IS NOT NULL AND label = 1")
        return 2 * roles.count(Role.LISTING) >= len(roles) > 0

    def _note_departures(self, ids: Iterable[int]) -> None:
        """No feed has had an imported page, but an export may have, so its leaving is reported too."""
        self._db.run(
            f"""INSERT INTO changes SELECT id, 'gone', '' FROM pages WHERE id {{among}} AND {COLLECTED}
            AND announced = 0 ON CONFLICT DO NOTHING""",
            self._db.among(ids),
        )
