"""Load a tone, and compute its spectral features."""

# exercise versions: >=0.8
# exercise partners: matplotlib

import os

os.environ["MPLBACKEND"] = "Agg"

import librosa
import numpy as np
import soundfile
from exercise import requested

soundfile.write("tone.wav", 0.5 * np.sin(2 * np.pi * 1000 * np.arange(8000) / 8000), 8000)
tone, rate = librosa.load("tone.wav", sr=16000)
assert len(tone) == rate == 16000
spectrum = np.abs(librosa.stft(tone, n_fft=512))
assert spectrum.mean(axis=1).argmax() == 32
mel = librosa.power_to_db(librosa.feature.melspectrogram(y=tone, sr=rate, n_mels=40))
assert mel.shape == (40, 32)
assert librosa.feature.mfcc(y=tone, sr=rate, n_mfcc=13).shape == (13, 32)
assert len(librosa.effects.trim(tone)[0]) > 15000

if requested("matplotlib"):
    import librosa.display

    librosa.display.specshow(mel, sr=rate, x_axis="time", y_axis="mel").figure.savefig("mel.png")
