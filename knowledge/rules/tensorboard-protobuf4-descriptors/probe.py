"""Encode a training event, as every summary writer does."""

from tensorboard.compat.proto.event_pb2 import Event

assert Event.FromString(Event(step=3).SerializeToString()).step == 3
