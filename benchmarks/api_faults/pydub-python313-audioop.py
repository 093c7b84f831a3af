"""Make a tone quieter and resample it."""

from pydub.generators import Sine

tone = Sine(440).to_audio_segment(duration=100)
assert (tone - 6).rms < tone.rms
assert tone.set_frame_rate(16000).frame_rate == 16000
