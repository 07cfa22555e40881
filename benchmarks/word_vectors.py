"""Build the tables of word vectors that the package ships. It needs PyTorch and transformers.

    python -m benchmarks.word_vectors en de es

Each common stem gets a sentence model's embedding of its commonest word. In a script without spaces, a pair of
characters gets that of the commonest word that has it. The vectors are centred, reduced and half whitened by their
principal components, and rounded to 15 levels.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from wordfreq import top_n_list

from focuscrawl.core.records import Floats
from focuscrawl.focus.text import word_vectors
from focuscrawl.focus.text.language import Language, term_id


class Recipe(NamedTuple):
    model: str
    words: int
    dimensions: int


ENGLISH = Recipe("sentence-transformers/all-MiniLM-L6-v2", 32_000, 256)
OTHERS = Recipe("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 16_000, 160)
COMMON_WORDS, BATCH = 15_000, 256
LEVELS_A_DEVIATION, HIGHEST_LEVEL = 2.5, 7


def embed(words: list[str], name: str) -> Floats:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    model = torch.ao.quantization.quantize_dynamic(AutoModel.from_pretrained(name).eval(), {torch.nn.Linear})
    by_length = np.argsort([len(ids) for ids in tokenizer(words)["input_ids"]], kind="stable")
    rows = np.zeros((len(words), model.config.hidden_size), np.float32)
    with torch.no_grad():
        for batch in np.array_split(by_length, len(words) // BATCH + 1):
            tokens = tokenizer([words[number] for number in batch], padding=True, return_tensors="pt")
            rows[batch] = (model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1).numpy()
    return word_vectors.unit_rows(rows)


def build(code: str) -> None:
    recipe, language = ENGLISH if code == "en" else OTHERS, Language(code)
    words: list[str] = []
    word_of: dict[int, int] = {}
    for word in filter(str.isalpha, top_n_list({"no": "nb"}.get(code, code), 60_000)):
        new = [term for term in map(term_id, language.phrase_terms(word)) if term not in word_of]
        if new and len(words) < recipe.words and (len(word) > 1 or not word.isascii()):
            word_of |= dict.fromkeys(new, len(words))
            words.append(word)
    rows = embed(words, recipe.model)
    rows -= rows[:COMMON_WORDS].mean(axis=0)
    _, strengths, components = np.linalg.svd(rows[:COMMON_WORDS], full_matrices=False)
    rows = word_vectors.unit_rows(rows @ components[: recipe.dimensions].T / np.sqrt(strengths[: recipe.dimensions]))
    levels = (rows * LEVELS_A_DEVIATION / rows.std()).round().clip(-HIGHEST_LEVEL, HIGHEST_LEVEL).astype(np.int8)
    path = Path(word_vectors.__file__).with_name("vectors") / f"{code}.npz"
    np.savez_compressed(path, ids=np.array(list(word_of), np.int32), rows=levels[list(word_of.values())])


if __name__ == "__main__":
    for code in sys.argv[1:]:
        build(code)
