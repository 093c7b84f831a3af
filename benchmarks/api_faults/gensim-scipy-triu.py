"""Build a vocabulary."""

from gensim.corpora import Dictionary

assert len(Dictionary([["a", "cat"], ["a", "dog"]])) == 3
