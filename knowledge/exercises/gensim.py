"""Train word vectors and topic models on a few sentences."""

# exercise versions: >=3.8

from gensim import corpora, models, similarities
from gensim.utils import simple_preprocess

texts = [simple_preprocess(t) for t in ("The cat chased mice", "Stock markets fell today")] * 10
models.Word2Vec(texts, min_count=1, workers=1, seed=0).save("words.model")
vectors = models.Word2Vec.load("words.model").wv
assert len(vectors.most_similar("cat", topn=3)) == 3
vectors.save_word2vec_format("words.bin", binary=True)
assert models.KeyedVectors.load_word2vec_format("words.bin", binary=True)["cat"].shape == (100,)

words = corpora.Dictionary(texts)
corpus = [words.doc2bow(text) for text in texts]
weighted = models.TfidfModel(corpus)[corpus]
index = similarities.MatrixSimilarity(weighted, num_features=len(words))
assert index[words.doc2bow(["markets"])].argmax() % 2 == 1
for kind in (models.LdaModel, models.LsiModel):
    assert len(kind(corpus, id2word=words, num_topics=2).print_topics()) == 2
