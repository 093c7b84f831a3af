"""Feed records through tf.data, take gradients, and save a model and a summary."""

# exercise versions: >=2.3
# exercise also-for: tensorflow-cpu tensorflow-gpu

import os

os.environ["CUDA_VISIBLE_DEVICES"] = "-1"

import numpy
import tensorflow as tf
from exercise import locked

with tf.io.TFRecordWriter("rows.tfrecord") as writer:
    for value in range(4):
        feature = {"x": tf.train.Feature(float_list=tf.train.FloatList(value=[value]))}
        example = tf.train.Example(features=tf.train.Features(feature=feature))
        writer.write(example.SerializeToString())
schema = {"x": tf.io.FixedLenFeature([], tf.float32)}
rows = tf.data.TFRecordDataset("rows.tfrecord")
rows = rows.map(lambda row: tf.io.parse_single_example(row, schema)["x"])
batch = next(iter(rows.shuffle(4).batch(4)))
assert batch.numpy().sum() == 6


class Scale(tf.Module):
    def __init__(self):
        self.weight = tf.Variable(2.0)

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def __call__(self, x):
        # Branching on a tensor goes through AutoGraph.
        if tf.reduce_sum(x) < 0:
            x = -x
        return self.weight * x


model = Scale()
with tf.GradientTape() as tape:
    total = tf.reduce_sum(model(batch))
assert tape.gradient(total, model.weight).numpy() == 6
tf.saved_model.save(model, "saved")
assert tf.saved_model.load("saved")(batch).numpy().sum() == 12
checkpoint = tf.train.Checkpoint(model=model)
checkpoint.restore(checkpoint.save("checkpoints/step")).assert_consumed()

image = tf.io.decode_png(tf.image.encode_png(numpy.zeros((8, 8, 3), "uint8")))
assert tf.image.resize(image, (4, 4)).shape == (4, 4, 3)
assert tf.keras.layers.Dense(1)(tf.ones((3, 2))).shape == (3, 1)
if locked("tensorboard"):
    with tf.summary.create_file_writer("logs").as_default():
        assert tf.summary.scalar("loss", 0.5, step=0)
