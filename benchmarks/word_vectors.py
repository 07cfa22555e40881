"""Build the tables of word vectors that the package ships. Embedding needs PyTorch and transformers.

    python -m benchmarks.word_vectors [--cache FOLDER]

The commonest word of each stem gets a multilingual sentence model's embedding. The vectors are centred by language,
projected on the principal axes of all languages together, half whitened, and rounded to 15 levels. English gets more
axes from an English model.
"""

import argparse
import re
import tempfile
import unicodedata
from pathlib import Path

import numpy as np
from wordfreq import top_n_list

from focuscrawl.core.records import Floats
from focuscrawl.focus.text.language import Language
from focuscrawl.focus.text.word_vectors import ALL_AXES, FOLDER, SHARED_AXES, unit_rows

LANGUAGES = "en de es ja tr id no fr ms sv da pt it nl pl ru ar hi zh ko fi cs uk vi fa he el ro"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
WORDS, ENGLISH_WORDS, FORMS, WORDS_FOR_AXES, BATCH = 16_000, 32_000, 3000, 8000, 256
LEVELS_A_DEVIATION, HIGHEST_LEVEL = 2.2, 7


def common_words(code: str) -> list[str]:
    """English also gets some further forms of its stems, which often mean something else."""
    first: dict[str, str] = {}
    stem, listed = Language(code).stem, top_n_list({"no": "nb"}.get(code, code), 100_000)
    for word in listed:
        if all(unicodedata.category(letter)[0] in "LM" for letter in word) and (len(word) > 1 or not word.isascii()):
            first.setdefault(stem(word), word)
    if code != "en":
        return list(first.values())[:WORDS]
    forms = [word for word in listed[:30_000] if re.fullmatch("[a-z]{4,}(?<!s)(?<!ed)(?<!ly)", word)]
    return [*list(first.values())[:ENGLISH_WORDS], *[word for word in forms if first[stem(word)] != word][:FORMS]]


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
    return unit_rows(rows)


def centred(path: Path, code: str, model: str) -> tuple[list[str], Floats]:
    if not path.exists():
        words = common_words(code)
        np.savez(path, words=np.array(words), rows=embed(words, model))
    with np.load(path) as stored:
        return stored["words"].tolist(), stored["rows"] - stored["rows"][:WORDS_FOR_AXES].mean(axis=0)


def axes_of(rows: Floats, count: int) -> Floats:
    variances, axes = np.linalg.eigh(rows.T.astype(float) @ rows)
    return np.asarray((axes / variances**0.25)[:, ::-1][:, :count])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()), help="keeps the raw embeddings")
    cache = parser.parse_args().cache
    tables = {code: centred(cache / f"{code}.npz", code, MULTILINGUAL) for code in LANGUAGES.split()}
    shared = axes_of(np.vstack([rows[:WORDS_FOR_AXES] for _, rows in tables.values()]), SHARED_AXES)
    for code, (words, rows) in tables.items():
        rows = unit_rows(rows @ shared) * SHARED_AXES**0.5
        if code == "en":
            own, count = centred(cache / "rich-en.npz", code, ENGLISH)[1], ALL_AXES - SHARED_AXES
            rows = np.hstack([rows, unit_rows(own @ axes_of(own[: 2 * WORDS_FOR_AXES], count)) * count**0.5])
        levels = ((rows * LEVELS_A_DEVIATION).round().clip(-HIGHEST_LEVEL, HIGHEST_LEVEL) + 8).astype(np.uint8)
        high, low = np.hsplit(levels, 2)
        listed = np.frombuffer("\n".join(words).encode(), np.uint8)
        np.savez_compressed(f"{FOLDER}/{code}.npz", words=listed, levels=high << 4 | low)


if __name__ == "__main__":
    main()
