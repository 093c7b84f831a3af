"""Build untrained segmentation models and take a gradient."""

# exercise versions: >=0.2

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import segmentation_models_pytorch as smp
import torch

torch.manual_seed(0)
images, masks = torch.rand(2, 3, 64, 64), torch.ones(2, 1, 64, 64)
for kind, encoder in ((smp.Unet, "resnet18"), (smp.FPN, "efficientnet-b0")):
    logits = kind(encoder, encoder_weights=None, classes=1)(images)
    assert logits.shape == masks.shape
    smp.losses.DiceLoss("binary")(logits, masks).backward()
