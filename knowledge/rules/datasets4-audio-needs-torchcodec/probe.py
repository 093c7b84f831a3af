"""Store a tone in an audio column and read it back."""

import os

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_DATASETS_OFFLINE"] = "1"
os.environ["TRANSFORMERS_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import io

import numpy as np
import soundfile
from datasets import Audio, Dataset, Features

tone = {"array": np.sin(np.arange(1600) / 5.0) / 2, "sampling_rate": 16000}
clips = Dataset.from_dict({"audio": [tone]}, features=Features({"audio": Audio(decode=False)}))
samples, rate = soundfile.read(io.BytesIO(clips[0]["audio"]["bytes"]))
assert (len(samples), rate) == (1600, 16000)
