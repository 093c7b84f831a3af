"""Call a Keras layer."""

import tensorflow as tf

assert tf.keras.layers.Dense(1)(tf.ones((3, 2))).shape == (3, 1)
