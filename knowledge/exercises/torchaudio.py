"""Resample a tone, take its features, and write and read it."""

# exercise versions: >=0.8
# exercise partners: soundfile

import torch
import torchaudio
from exercise import locked, version
from torchaudio import transforms

wave = torch.sin(torch.arange(8000) / 5.0).unsqueeze(0) / 2
assert transforms.Resample(16000, 8000)(wave).shape == (1, 4000)
mel = transforms.AmplitudeToDB()(transforms.MelSpectrogram(16000, n_mels=16)(wave))
assert transforms.FrequencyMasking(4)(mel).shape[1] == 16
assert transforms.MFCC(16000, n_mfcc=8, melkwargs={"n_mels": 16})(wave).shape[1] == 8
assert torchaudio.functional.lowpass_biquad(wave, 16000, 2000).shape == wave.shape
assert torchaudio.compliance.kaldi.fbank(wave).shape[1] == 23

# From 2.1 files need an optional backend, and from 2.9 torchcodec with the system's FFmpeg.
release = version("torchaudio")
if release < (2, 9) and locked("soundfile"):
    torchaudio.save("tone.wav", wave, 16000)
    loaded, rate = torchaudio.load("tone.wav")
    assert rate == 16000
    assert torch.allclose(loaded, wave, atol=1e-3)
