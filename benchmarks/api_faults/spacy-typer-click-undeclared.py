"""Split a text into sentences."""

import spacy

nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
assert len(list(nlp("Training started. It went well.").sents)) == 2
