"""The names in an item's `restrictions`. docs/using-a-crawl.md says where each comes from."""

from collections.abc import Iterable

NO_AI = "noai"
NO_IMAGE_AI = "noimageai"
TDM_RESERVED = "tdm-reservation"
RSL = "rsl"
DISALLOWED = "robots.txt"
# A refused use follows each of these, as in "content-signal:ai-train".
CONTENT_USAGE, CONTENT_SIGNAL = "content-usage", "content-signal"

# The drafts of Content-Usage have renamed training, and the wider uses that include it, several times.
_TRAINING = ("train-ai", "train-genai", "ai-train", "genai", "ai", "tdm", "bots", "all")
_RESERVING = {NO_AI, TDM_RESERVED, RSL, DISALLOWED} | {
    f"{field}:{use}" for field in (CONTENT_USAGE, CONTENT_SIGNAL) for use in _TRAINING
}


def is_reserved(restrictions: Iterable[str]) -> bool:
    """Whether these reserve a page against training or mining. An RSL licence does, as its terms are not read."""
    return not _RESERVING.isdisjoint(restrictions)
