"""Write events, read them back, and serve them."""

# exercise versions: >=2.5

import json
import time
from urllib.request import urlopen

import numpy
from exercise import run
from tensorboard import program
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter
from tensorboard.util.tensor_util import make_ndarray, make_tensor_proto

assert make_ndarray(make_tensor_proto(numpy.arange(4.0))).sum() == 6
writer = EventFileWriter("logs/train")
summary = Summary(value=[Summary.Value(tag="loss", simple_value=0.5)])
writer.add_event(Event(step=3, wall_time=1, summary=summary))
writer.close()
assert EventAccumulator("logs/train").Reload().Scalars("loss")[0].value == 0.5
assert "loss" in run("tensorboard", "--inspect", "--logdir", "logs")

board = program.TensorBoard()
board.configure(logdir="logs", host="127.0.0.1", port=0, load_fast="false")
address = board.launch()
assert b"TensorBoard" in urlopen(address).read()
# It loads events in the background.
for _ in range(600):
    if "loss" in json.load(urlopen(address + "data/plugin/scalars/tags")).get("train", ()):
        break
    time.sleep(0.1)
points = json.load(urlopen(address + "data/plugin/scalars/scalars?run=train&tag=loss"))
assert points == [[1, 3, 0.5]]
assert "scalars" in json.load(urlopen(address + "data/plugins_listing"))
