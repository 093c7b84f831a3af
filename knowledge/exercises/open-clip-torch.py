"""Embed a picture and captions with a tiny untrained CLIP."""

# exercise versions: >=2.8

import json
import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import open_clip
import torch
from PIL import Image

torch.manual_seed(0)
config = {
    "embed_dim": 8,
    "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16},
    "text_cfg": {"context_length": 77, "vocab_size": 49408, "width": 16, "heads": 2, "layers": 1},
}
with open("tiny.json", "w") as file:
    json.dump(config, file)
open_clip.add_model_config("tiny.json")
model, _, preprocess = open_clip.create_model_and_transforms("tiny")
image = preprocess(Image.new("RGB", (48, 40), "red")).unsqueeze(0)
captions = open_clip.get_tokenizer("tiny")(["a cat", "a dog"])
assert (model.encode_image(image) @ model.encode_text(captions).T).shape == (1, 2)
assert "ViT-B-32" in open_clip.list_models()
