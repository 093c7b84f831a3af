"""Train a step of a tiny UNet, and save, load and sample a pipeline."""

# exercise versions: >=0.8
# exercise needs: torch
# exercise partners: transformers accelerate

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import diffusers
import torch
from exercise import locked

if locked("safetensors"):
    # Old releases save through it, and count on accelerate to have imported it.
    import safetensors.torch  # noqa: F401

torch.manual_seed(0)
unet = diffusers.UNet2DModel(
    sample_size=8,
    layers_per_block=1,
    block_out_channels=(32, 32),
    down_block_types=("DownBlock2D", "AttnDownBlock2D"),
    up_block_types=("AttnUpBlock2D", "UpBlock2D"),
)
scheduler = diffusers.DDPMScheduler(num_train_timesteps=10)
noise, steps = torch.randn(2, 3, 8, 8), torch.tensor([1, 9])
noisy = scheduler.add_noise(torch.zeros_like(noise), noise, steps)
torch.nn.functional.mse_loss(unet(noisy, steps).sample, noise).backward()
diffusers.DDPMPipeline(unet=unet, scheduler=scheduler).save_pretrained("pipeline")
pipeline = diffusers.DiffusionPipeline.from_pretrained("pipeline")
assert pipeline(num_inference_steps=2).images[0].size == (8, 8)

for kind in (diffusers.DDIMScheduler, diffusers.DPMSolverMultistepScheduler):
    sampler = kind()
    sampler.set_timesteps(4)
    assert sampler.step(noise, sampler.timesteps[0], noisy).prev_sample.shape == noise.shape
vae = diffusers.AutoencoderKL()
assert vae.decode(vae.encode(noise).latent_dist.sample()).sample.shape == noise.shape

if locked("transformers"):
    # Without its dependencies, the class is a stand-in from diffusers.utils.
    assert diffusers.StableDiffusionPipeline.__module__.startswith("diffusers.pipelines")
