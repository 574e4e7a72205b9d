"""Embeds the lexicon's words, and writes vlp_asp/perception/looks/lexicon.npz: python -m scripts.lexicon_vectors

It takes about five minutes on one core with bfloat16. The mean word of an earlier file is kept, since stored rules rest
on it. For that reason too, never remove a word that has been released.
"""

import numpy as np

from vlp_asp.perception.looks.embedder import Embedder
from vlp_asp.perception.looks.lexicon import VECTORS_FILE, WORDS_FILE

if __name__ == "__main__":
    words = [line.partition("\t")[0] for line in WORDS_FILE.read_text().splitlines()]
    embeddings = Embedder().texts(words)
    mean = np.load(VECTORS_FILE)["mean"] if VECTORS_FILE.exists() else embeddings.mean(axis=0)
    centred = embeddings - mean
    vectors = np.rint(centred * 127 / np.abs(centred).max(axis=1, keepdims=True)).astype(np.int8)
    np.savez(VECTORS_FILE, vectors=vectors, mean=mean)
    print(f"Wrote {len(words):,} vectors.")
