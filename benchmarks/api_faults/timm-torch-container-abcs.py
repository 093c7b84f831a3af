"""Build an untrained classifier."""

import timm

assert timm.create_model("resnet18", num_classes=3).num_classes == 3
