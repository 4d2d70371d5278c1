"""Print a vector for each word that the scorer should know, one word a line.

Usage: word_vectors.py SAMPLES_DIR

Words of like meaning, in any language, get like vectors from a pretrained sentence encoder. That
is how the scorer reads wordings that no sample holds. The encoder is needed only here.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Its vocabulary is a list of English words, the most frequent first.
WORD_LIST = "sentence-transformers/all-MiniLM-L6-v2"
# A model's main branch can move, and the same inputs must give the same weights.
REVISIONS = {
    ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    WORD_LIST: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
LAYERS, HEADS = 12, 12
# As many as fit in 2 MB of weights.
MAX_WORDS = 39_000
DIMENSIONS = 128
BATCH = 512

Array = NDArray[np.float32]


def download(model: str, name: str) -> str:
    return hf_hub_download(model, name, revision=REVISIONS[model])


def vocabulary(samples: Path) -> list[str]:
    listed = Path(download(WORD_LIST, "vocab.txt")).read_text(encoding="utf-8").split()
    english = [word for word in listed if word.isascii() and word.isalpha()]
    texts = (path.read_text(encoding="utf-8") for path in sorted(samples.rglob("*.txt")))
    words = re.findall(r"[^\W\d_]{2,16}", " ".join(texts).replace("\\n", " ").lower())
    # The scanner splits Chinese, Japanese and Korean by its own word classes.
    spaced = Counter(word for word in words if word[0] < "\u3000")
    return list(dict.fromkeys(english + [word for word, _ in spaced.most_common()]))[:MAX_WORDS]


def encode(weights: dict[str, Array], tokens: NDArray[np.int64]) -> Array:
    """The encoder's forward pass, for token rows of one length."""

    def dense(x: Array, name: str) -> Array:
        flat = x.reshape(-1, x.shape[-1]) @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
        return np.asarray(flat.reshape(*x.shape[:-1], -1))

    def norm(x: Array, name: str) -> Array:
        scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return np.asarray(scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"])

    count, length = tokens.shape
    x = weights["embeddings.word_embeddings.weight"][tokens]
    x += weights["embeddings.position_embeddings.weight"][:length]
    x = norm(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings.LayerNorm")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        query, key, value = (
            dense(x, f"{layer}.attention.self.{part}")
            .reshape(count, length, HEADS, -1)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
        attention = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = (attention / attention.sum(-1, keepdims=True)) @ value
        attended = dense(mixed.swapaxes(1, 2).reshape(x.shape), f"{layer}.attention.output.dense")
        x = norm(x + attended, f"{layer}.attention.output.LayerNorm")
        inner = dense(x, f"{layer}.intermediate.dense")
        inner *= 0.5 + 0.5 * np.tanh(inner * (0.7978846 + 0.0356774 * inner * inner))
        x = norm(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
    return np.asarray(x.mean(1))


def embed(words: list[str]) -> Array:
    tokenizer = Tokenizer.from_file(download(ENCODER, "tokenizer.json"))
    weights = load_file(download(ENCODER, "model.safetensors"))
    tokens = [tokenizer.encode(word).ids for word in words]
    vectors = np.zeros((len(words), weights["embeddings.LayerNorm.bias"].size), np.float32)
    for length in {len(row) for row in tokens}:
        rows = [index for index, row in enumerate(tokens) if len(row) == length]
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            vectors[batch] = encode(weights, np.array([tokens[index] for index in batch]))
    return vectors


def principal_components(vectors: Array) -> Array:
    """The strongest directions, partly evened out, with each word at one length."""
    centred = vectors.astype(np.float64) - vectors.mean(0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    variances, directions = variances[-DIMENSIONS:], directions[:, -DIMENSIONS:]
    reduced = centred @ (directions * np.sign(directions.sum(0))) / variances**0.25
    return np.asarray(reduced / np.linalg.norm(reduced, axis=1, keepdims=True), np.float32)


def main() -> None:
    words = vocabulary(Path(sys.argv[1]))
    for word, vector in zip(words, principal_components(embed(words)), strict=True):
        print(word, *(f"{value:.3f}" for value in vector))


if __name__ == "__main__":
    main()
