"""Draw a word cloud."""

# exercise versions: >=1.8

import os

os.environ["MPLBACKEND"] = "Agg"

import numpy as np
from wordcloud import STOPWORDS, WordCloud

cloud = WordCloud(width=120, height=80, stopwords=STOPWORDS, random_state=0)
cloud.generate("the model learns and the model predicts from data")
assert cloud.words_["model"] == 1 and "the" not in cloud.words_
cloud.to_file("cloud.png")
# This is how pyplot.imshow reads it.
pixels = np.asarray(cloud)
assert pixels.shape == (80, 120, 3) and pixels.any()
