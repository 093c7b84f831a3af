"""Predict with an untrained detector, and save and load it."""

# exercise versions: >=8.0.100

import os
import socket

os.environ["YOLO_OFFLINE"] = "true"
os.environ["YOLO_AUTOINSTALL"] = "false"
os.environ["CUDA_VISIBLE_DEVICES"] = ""


def offline(*args, **options):
    raise OSError("offline")


# Older releases have no switch: on import they probe public servers, and report usage if online.
socket.create_connection = socket.getaddrinfo = offline

import numpy  # noqa: E402
import torch  # noqa: E402
from PIL import Image  # noqa: E402
from ultralytics import YOLO  # noqa: E402

pixels = numpy.random.RandomState(0).randint(0, 255, (64, 64, 3), dtype="uint8")
Image.fromarray(pixels).save("a.png")

# Published weights are pickled models like this one. Training would download a font.
torch.save({"model": YOLO("yolov8n.yaml").model, "train_args": {"task": "detect"}}, "detector.pt")
result = YOLO("detector.pt").predict("a.png", imgsz=64, conf=0.0001, device="cpu")[0]
assert result.boxes.xyxy.cpu().numpy().shape[1] == 4
assert result.plot().shape == (64, 64, 3)
