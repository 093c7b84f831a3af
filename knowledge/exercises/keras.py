"""Build convolutional and recurrent models, and save and load them."""

# exercise versions: >=2.6
# exercise partners: tensorflow

import os

from exercise import locked, skip, version

backends = ["tensorflow"] if any(locked("tensorflow" + s) for s in ("", "-cpu", "-gpu")) else []
if version("keras") >= (3,):
    backends += [name for name in ("jax", "torch") if locked(name)]
if not backends:
    skip()  # Keras declares no backend, and cannot be imported without one.
os.environ["KERAS_BACKEND"] = backends[0]
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"

import numpy  # noqa: E402

if version("keras") >= (3,):
    import keras
else:
    from tensorflow import keras

layers = keras.layers
inputs = keras.Input((8, 8, 3))
features = layers.BatchNormalization()(layers.Conv2D(2, 3)(layers.Rescaling(0.5)(inputs)))
features = layers.LSTM(4)(layers.Reshape((6, 12))(features))
model = keras.Model(inputs, layers.Dense(2, activation="softmax")(features))
model.compile("adam", "categorical_crossentropy", metrics=["accuracy"])
model.summary()
images = numpy.random.RandomState(0).rand(4, 8, 8, 3).astype("float32")
labels = keras.utils.to_categorical([0, 1, 0, 1])
assert model.evaluate(images, labels, verbose=0)[0] > 0
expected = model.predict(images, verbose=0)

for path in ("model.keras", "model.h5"):
    model.save(path)
    loaded = keras.models.load_model(path, compile=False)
    assert numpy.allclose(loaded.predict(images, verbose=0), expected, atol=1e-5)
