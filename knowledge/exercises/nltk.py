"""Tokenise, stem, parse, classify and score text, without downloaded data."""

# exercise versions: >=3.5

import nltk
from nltk.stem import PorterStemmer, SnowballStemmer
from nltk.tokenize import TreebankWordTokenizer, TweetTokenizer
from nltk.translate.bleu_score import sentence_bleu

words = TreebankWordTokenizer().tokenize("the cat chased the dog.")
assert words == TweetTokenizer().tokenize("the cat chased the dog.") and len(words) == 6
assert PorterStemmer().stem("running") == SnowballStemmer("english").stem("runs") == "run"
assert nltk.FreqDist(words).most_common(1) == [("the", 2)]
assert len(list(nltk.ngrams(words, 2))) == 5
assert nltk.edit_distance("cat", "cart") == 1
assert sentence_bleu([words], words) == 1
tree = nltk.RegexpParser("NP: {<DT><NN>}").parse([("the", "DT"), ("cat", "NN")])
assert tree[0].label() == "NP"
classifier = nltk.NaiveBayesClassifier.train([({"good": True}, "up"), ({"good": False}, "down")])
assert classifier.classify({"good": True}) == "up"
