"""Add noise to a batch with a scheduler."""

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import torch
from diffusers import DDPMScheduler

scheduler = DDPMScheduler(num_train_timesteps=10)
clean = torch.zeros(2, 1, 4, 4)
noisy = scheduler.add_noise(clean, torch.ones_like(clean), torch.tensor([0, 9]))
assert 0 < noisy[0].mean() < noisy[1].mean()
