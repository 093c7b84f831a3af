"""Give an optimizer its learning rate."""

from tensorflow import keras

rate = float(keras.optimizers.Adam(lr=0.5).learning_rate.numpy())
assert rate == 0.5, f"the learning rate is {rate}"
