"""Build untrained models, with their transforms, optimizer and schedule."""

# exercise versions: >=0.4.5

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import timm
import torch
from PIL import Image
from timm.data import Mixup, create_transform, resolve_data_config
from timm.loss import SoftTargetCrossEntropy
from timm.models.vision_transformer import VisionTransformer
from timm.scheduler import CosineLRScheduler

torch.manual_seed(0)
assert "resnet18" in timm.list_models("resnet*")
model = timm.create_model("resnet18", num_classes=3)
picture = Image.new("RGB", (64, 48), "red")
assert create_transform(**resolve_data_config({}, model=model))(picture).shape == (3, 224, 224)
augment = create_transform(32, is_training=True, auto_augment="rand-m9-n4")
images = torch.stack([augment(picture), augment(picture)])
images, targets = Mixup(num_classes=3)(images, torch.tensor([0, 1]))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
SoftTargetCrossEntropy()(model(images), targets).backward()
CosineLRScheduler(optimizer, t_initial=4).step(2)
assert optimizer.param_groups[0]["lr"] < 0.1

assert len(timm.create_model("efficientnet_b0", features_only=True)(images)) == 5
vit = VisionTransformer(img_size=32, embed_dim=16, depth=1, num_heads=2, num_classes=3)
assert vit(images).shape == (2, 3)
