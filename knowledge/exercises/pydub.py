"""Edit a tone and store it as WAV, which needs no ffmpeg."""

# exercise versions: >=0.23

from pydub import AudioSegment
from pydub.generators import Sine
from pydub.silence import split_on_silence

tone = Sine(440).to_audio_segment(duration=300)
assert (tone - 6).rms < tone.rms
track = tone.fade_in(20) + AudioSegment.silent(300) + tone.overlay(tone - 20)
track.set_frame_rate(16000).set_channels(2).export("track.wav", format="wav").close()
loaded = AudioSegment.from_wav("track.wav")
assert loaded.frame_rate == 16000 and abs(len(loaded) - 900) < 5
assert len(split_on_silence(loaded, min_silence_len=200, silence_thresh=-50)) == 2
