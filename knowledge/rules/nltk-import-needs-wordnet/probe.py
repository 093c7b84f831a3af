"""Import it, as one must to download its data."""

import nltk

assert callable(nltk.download)
