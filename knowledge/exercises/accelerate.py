"""Train a step, save the state, offload a model, and launch a script."""

# exercise versions: >=0.5

import os

os.environ["CUDA_VISIBLE_DEVICES"] = ""
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import accelerate
import torch
from exercise import run, version

torch.manual_seed(0)
# 0.17.0 forgets this setting, and then refuses its own optimizer.
accelerator = accelerate.Accelerator(cpu=version("accelerate") != (0, 17, 0))
model = torch.nn.Linear(2, 1)
loader = torch.utils.data.DataLoader(torch.rand(8, 2), batch_size=4, shuffle=True)
optimizer = torch.optim.AdamW(model.parameters())
model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
for batch in loader:
    accelerator.backward(model(batch).pow(2).mean())
    # 0.6.0 reads an attribute of its own that it does not have.
    if version("accelerate") != (0, 6, 0):
        accelerator.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
assert accelerator.gather(batch).shape == (4, 2)
accelerator.save(accelerator.unwrap_model(model).state_dict(), "model.bin")

if version("accelerate") >= (0, 6):
    accelerator.save_state("state")
    accelerator.load_state("state")
# Before 0.14, it cannot dispatch a model to the CPU alone.
if version("accelerate") >= (0, 14) and version("torch") >= (1, 10):
    with accelerate.init_empty_weights():
        empty = torch.nn.Linear(2, 1)
    loaded = accelerate.load_checkpoint_and_dispatch(empty, "model.bin", device_map={"": "cpu"})
    assert torch.allclose(loaded(batch), model(batch))

with open("job.py", "w") as file:
    file.write("print('launched')\n")
launch = ["accelerate", "launch", "--cpu", "--num_processes", "1"]
# These have a default for it only once `accelerate config` has been run.
if (0, 6) <= version("accelerate") < (0, 12):
    launch += ["--mixed_precision", "no"]
if (0, 13) <= version("accelerate") < (0, 14):
    launch += ["--gpu_ids", "all"]
assert "launched" in run(*launch, "job.py")
