"""Match, train and save with a blank pipeline, and use the command line."""

# exercise versions: >=3.0

import spacy
from exercise import run
from spacy import displacy
from spacy.matcher import Matcher
from spacy.tokens import DocBin
from spacy.training import Example

spacy.util.fix_random_seed(0)
nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "Paris"}])
doc = nlp("We went to Paris. It went well.")
assert len(list(doc.sents)) == 2 and doc.ents[0].text == "Paris"
assert "GPE" in displacy.render(doc, style="ent")
matcher = Matcher(nlp.vocab)
matcher.add("went", [[{"LOWER": "went"}]])
assert len(matcher(doc)) == 2
assert len(DocBin().from_bytes(DocBin(docs=[doc]).to_bytes())) == 1

learner = spacy.blank("en")
learner.add_pipe("ner")
examples = [Example.from_dict(learner.make_doc("To Paris"), {"entities": [(3, 8, "GPE")]})]
optimizer = learner.initialize(lambda: examples)
assert learner.update(examples, sgd=optimizer)["ner"] > 0
learner.to_disk("model")
assert len(spacy.load("model")("To Paris")) == 2

run("spacy", "init", "config", "config.cfg", "--lang", "en", "--pipeline", "ner")
assert spacy.util.load_config("config.cfg")["nlp"]["lang"] == "en"
