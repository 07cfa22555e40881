"""Read and write models/TOPIC/model.json."""

import json
import math
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focuscrawl.core.atomic import replacing
from focuscrawl.core.errors import FocusError, Warn, program
from focuscrawl.focus.model import Model
from focuscrawl.focus.text.word_vectors import ALL_AXES
from focuscrawl.topics.topic import Topic, find_folder, slug_of

if TYPE_CHECKING:
    from focuscrawl.store import Store

MODEL_FORMAT = 2
_TOKEN_SLACK = 4
CURRENT, PREVIOUS = "model.json", "model.previous.json"


class NewerModel(FocusError):
    """Unlike a damaged model, it must not be trained over."""


def load_model(topic: str, store: "Store | None" = None) -> Model | None:
    """A model that was trained on a shared database is kept there too, so that every worker has it."""
    if store and store.db.shared and (content := store.get("model")):
        return _decode(content.encode(), f"in {store.db.location}", topic)
    folder = find_folder("models", topic)
    if folder is None or not (path := folder / CURRENT).is_file():
        return None
    try:
        return _decode(path.read_bytes(), str(path), topic)
    except OSError as error:
        raise FocusError(f"cannot read {path}: {error.strerror}") from error


def current_model(topic: Topic, store: "Store | None", warn: Warn = lambda _: None) -> Model | None:
    """The topic's model, unless it has learned from verdicts on other words than the topic has now."""
    model = load_model(topic.name, store)
    if model is None or not any(source.startswith("verdicts") for source in model.manifest.get("learned_from", ())):
        return model
    # A model of format 1 does not say, and belongs to the words that its crawl was first seen with.
    if model.manifest.get("definition", store and store.get("first_definition")) in (None, topic.definition):
        return model
    warn(f"the model was trained for other words, and is not used; `{program()} train {topic.slug}` makes a new one")
    return None


def share_model(topic: str, store: "Store") -> None:
    """Copy the model file into a shared database."""
    folder = find_folder("models", topic)
    if store.db.shared and folder and (folder / CURRENT).is_file():
        store.put("model", (folder / CURRENT).read_text("utf-8"))


def _decode(data: bytes, where: str, topic: str) -> Model:
    try:
        content = json.loads(data)
        if content["format"] > MODEL_FORMAT:
            raise NewerModel(
                f"the model {where} has format {content['format']}, but this release reads up to {MODEL_FORMAT}; "
                "upgrade focuscrawl"
            )
        if content["format"] == 1:
            content = _from_format_1(content)
        if len(content["page_meaning"]) not in (0, ALL_AXES):
            raise ValueError("page_meaning")
        return Model(
            page_terms={term: _finite(weight) for term, weight in content["page_terms"].items()},
            page_bias=_finite(content["page_bias"]),
            page_meaning=list(map(_finite, content["page_meaning"])),
            link_terms={term: _finite(weight) for term, weight in content["link_terms"].items()},
            manifest=dict(content["manifest"]),
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise FocusError(
            f"the model {where} is damaged; run `{program()} train {slug_of(topic)}`, with --rollback for the last one"
        ) from error


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """It counted the fetches and finds of each link token. The weight is by how much a token beat the usual rate."""
    counts = content["link_tokens"]
    rate = sum(finds for _, finds in counts.values()) / (sum(tries for tries, _ in counts.values()) or 1)
    weights = {
        token.removeprefix("anchor:").removeprefix("url:"): (finds - rate * tries) / (tries + _TOKEN_SLACK)
        for token, (tries, finds) in counts.items()
    }
    return content | {"page_meaning": [], "link_terms": weights}


def save_model(topic: str, model: Model) -> Path:
    """The manifest is inside the file, so that one rename replaces both."""
    path = _own_folder(topic) / CURRENT
    content = {"format": MODEL_FORMAT, "manifest": model.manifest, "page_bias": model.page_bias}
    content |= {"page_terms": model.page_terms, "page_meaning": model.page_meaning, "link_terms": model.link_terms}
    try:
        earlier = find_folder("models", topic) if load_model(topic) else None
    except NewerModel:
        raise
    except FocusError:
        earlier = None  # A damaged model must not displace the way back.
    if earlier:
        previous = (earlier / CURRENT).read_bytes()
        with replacing(path.with_name(PREVIOUS)) as file:
            file.write(previous)
    with replacing(path) as file:
        file.write(json.dumps(content, ensure_ascii=False, indent=0).encode() + b"\n")
    return path


def roll_back(topic: str) -> Path:
    """Swap the model with the previous one."""
    path = _own_folder(topic) / CURRENT
    previous = path.with_name(PREVIOUS)
    if not previous.is_file():
        raise FocusError(f"there is no previous model in {path.parent}")
    current = path.read_bytes() if path.is_file() else None
    with replacing(path) as file, previous.open("rb") as source:
        shutil.copyfileobj(source, file)
    if current is not None:
        with replacing(previous) as file:
            file.write(current)
    return path


def _own_folder(topic: str) -> Path:
    folders = Path("models").iterdir() if Path("models").is_dir() else ()
    return next((f for f in folders if slug_of(f.name) == slug_of(topic)), Path("models", slug_of(topic)))


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)
