import argparse

from focuscrawl.cli import TopicCommand
from focuscrawl.core.cells import counted
from focuscrawl.core.errors import FocusError, program


class Command(TopicCommand):
    """Move a local crawl to PostgreSQL"""

    operands = "postgresql://URL"

    def perform(self, topic: str, operands: list[str], opts: argparse.Namespace) -> None:
        from focuscrawl.learning.modelfile import share_model
        from focuscrawl.store import Store
        from focuscrawl.store.transfer import transfer

        if len(operands) != 1:
            raise FocusError(f"name one destination, as in: {program()} move cycling postgresql://localhost/crawls")
        with Store.existing(topic, opts.state) as source, Store(source.topic, operands[0]) as target:
            transfer(source, target)
            share_model(source.topic, target)
            print(
                f"Moved {counted(target.pages.count(), 'page')} and the queue; go on with -a state={target.db.location}"
            )
            print(f"{source.db.location} is unchanged, and can be deleted.")
