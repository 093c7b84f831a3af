"""Import it, and add two numbers."""

import tensorflow as tf

assert tf.add(1, 2) == 3
