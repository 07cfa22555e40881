"""The items of this project's spiders."""

from focuscrawl.core.items import ChangeItem, PageItem

__all__ = ["ChangeItem", "PageItem"]
