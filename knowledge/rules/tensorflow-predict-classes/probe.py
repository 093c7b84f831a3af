"""Ask a model for its classes and their probabilities."""

from tensorflow import keras

model = keras.Sequential([keras.layers.Dense(2, activation="softmax")])
assert len(model.predict_classes([[1.0]])) == len(model.predict_proba([[1.0]])) == 1
