"""Sentence embeddings on ONNX Runtime, from a hub name or a folder."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from focuscrawl.core.errors import FocusError, missing_extra
from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.text.word_vectors import unit_rows

_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MAX_TOKENS = 64
_BATCH = 32
_CACHED_LINKS = 200_000
# Models differ in how alike they find unrelated texts. Subtracting the mean of these puts them on one scale.
_NEUTRAL = (
    "the", "this page", "more", "about", "one thing", "somewhere", "a day", "information", "others", "it is",
    "A short text about nothing in particular.", "Here are some notes, with a few details and a list.",
)  # fmt: skip


class Encoder:
    def __init__(self, name: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer
        except ImportError as error:
            raise missing_extra("semantic=1", "semantic") from error
        graph, tokenizer = _locate(name)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            description = json.loads(tokenizer.read_text("utf-8")) | {"padding": None, "truncation": None}
            self._tokenizer = Tokenizer.from_str(json.dumps(description)).compile()
        except Exception as error:  # Neither library has an exception class of its own to catch.
            raise FocusError(f"cannot load the embedding model {name}: {str(error).splitlines()[0]}") from error
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._centre = self._run(_NEUTRAL).mean(axis=0)

    def encode(self, texts: Sequence[str]) -> Floats:
        by_length, embeddings = sorted(set(texts), key=lambda text: (len(text), text)), dict[str, Floats]()
        for start in range(0, len(by_length), _BATCH):
            batch = by_length[start : start + _BATCH]
            embeddings.update(zip(batch, unit_rows(self._run(batch) - self._centre), strict=True))
        return np.array([embeddings[text] for text in texts]).reshape(len(texts), len(self._centre))

    def _run(self, texts: Sequence[str]) -> Floats:
        encoded = [list(self._tokenizer.encode(text).ids) for text in texts]
        encoded = [ids if len(ids) <= _MAX_TOKENS else [*ids[: _MAX_TOKENS - 1], ids[-1]] for ids in encoded]
        ids = np.zeros((len(texts), max(map(len, encoded))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(encoded):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feeds[name] for name in self._inputs})[0]
        return unit_rows((states * mask[..., None]).sum(axis=1) if states.ndim == 3 else states)


class Embedder:
    """Embeds what a crawl compares: the topic's phrases, page openings and link anchors."""

    def __init__(self, encoder: Encoder, phrases: Sequence[str]) -> None:
        self._encoder = encoder
        self._of_links: dict[int, float] = {}  # By the hash of a link's text, as queued links are scored many times.
        self._topic = unit_rows(encoder.encode(phrases).mean(axis=0, keepdims=True))[0]

    def pages(self, pages: Sequence[TrainingPage]) -> Floats:
        new = [page for page in pages if self not in page.cache]
        for page, embedding in zip(new, self._encoder.encode([page.opening for page in new]), strict=True):
            page.cache[self] = embedding
        return np.array([page.cache[self] for page in pages]).reshape(len(pages), len(self._topic))

    def closeness_of_links(self, records: Sequence[UrlRecord]) -> Floats:
        if len(self._of_links) > _CACHED_LINKS:
            self._of_links.clear()
        texts = [record.anchor[:80] or record.url_terms for record in records]
        new = [text for text in texts if hash(text) not in self._of_links]
        self._of_links.update(
            zip(map(hash, new), self.topic_closeness(self._encoder.encode(new)).tolist(), strict=True)
        )
        return np.array([self._of_links[hash(text)] for text in texts])

    def topic_closeness(self, embeddings: Floats) -> Floats:
        return embeddings @ self._topic


def _locate(name: str) -> tuple[Path, Path]:
    """The ONNX graph and the tokenizer. The hub is asked only for a model that is not cached yet."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        graph = next((folder / path for path in _GRAPHS if (folder / path).is_file()), None)
        if graph is None or not (folder / "tokenizer.json").is_file():
            raise FocusError(f"{folder} must hold tokenizer.json and one of {', '.join(_GRAPHS)}")
        return graph, folder / "tokenizer.json"
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HFValidationError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    for cached in (True, False):
        for path in _GRAPHS:
            try:
                found = [hf_hub_download(name, file, local_files_only=cached) for file in ("tokenizer.json", path)]
                return Path(found[1]), Path(found[0])
            except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
                status = getattr(getattr(error, "response", None), "status_code", None)
                if not (cached or status in (401, 404) or isinstance(error, HFValidationError)):
                    raise FocusError(
                        f"the model {name} could not be downloaded ({type(error).__name__}); "
                        "check the network, or set FOCUS_SEMANTIC_MODEL to a folder that holds it"
                    ) from error
    raise FocusError(f"FOCUS_SEMANTIC_MODEL={name} is neither a folder nor a hub model with ONNX files")
