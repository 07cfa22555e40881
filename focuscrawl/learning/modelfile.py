"""Read and write models/TOPIC/model.json."""

import json
import math
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focuscrawl.core.atomic import replacing
from focuscrawl.core.errors import FocusError, program
from focuscrawl.focus.model import Model
from focuscrawl.topics.topic import find_folder, slug_of

if TYPE_CHECKING:
    from focuscrawl.store import Store

MODEL_FORMAT = 1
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
        return Model(
            {term: _finite(weight) for term, weight in content["page_terms"].items()},
            _finite(content["page_bias"]),
            {name: _finite(weight) for name, weight in content["link_weights"].items()},
            {token: [_finite(tries), _finite(finds)] for token, (tries, finds) in content["link_tokens"].items()},
            dict(content["manifest"]),
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise FocusError(
            f"the model {where} is damaged; run `{program()} train {slug_of(topic)}`, with --rollback for the last one"
        ) from error


def save_model(topic: str, model: Model) -> Path:
    """The manifest is inside the file, so that one rename replaces both."""
    path = _own_folder(topic) / CURRENT
    content = {"format": MODEL_FORMAT, "manifest": model.manifest, "page_bias": model.page_bias}
    content |= {"page_terms": model.page_terms, "link_weights": model.link_weights, "link_tokens": model.link_tokens}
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
