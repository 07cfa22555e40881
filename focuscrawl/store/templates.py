"""Each host's template. Stored text is whole, and the template is taken out of it when it is read."""

import json
from collections.abc import Iterable

from focuscrawl.core.records import SiteTemplate
from focuscrawl.store.engines.database import Database


class Templates:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, host: str) -> SiteTemplate:
        return self.among([host]).get(host, SiteTemplate())

    def among(self, hosts: Iterable[str]) -> dict[str, SiteTemplate]:
        rows = self._db.rows("SELECT host, content FROM templates WHERE host {among}", self._db.among(set(hosts)))
        contents = {host: json.loads(content) for host, content in rows}
        return {host: SiteTemplate(version, *map(frozenset, parts)) for host, (version, *parts) in contents.items()}

    def put(self, host: str, template: SiteTemplate) -> None:
        self._db.run(
            "INSERT INTO templates VALUES (?, ?) ON CONFLICT (host) DO UPDATE SET content = excluded.content",
            *(host, json.dumps(template, default=sorted)),
        )
