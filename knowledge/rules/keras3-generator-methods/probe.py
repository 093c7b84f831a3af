"""Train from a generator."""

import itertools

import numpy
from tensorflow import keras

model = keras.Sequential([keras.layers.Dense(1)])
model.compile("sgd", "mse")
batches = (pair for pair in itertools.repeat((numpy.ones((2, 1)), numpy.ones((2, 1)))))
model.fit_generator(batches, steps_per_epoch=1, verbose=0)
