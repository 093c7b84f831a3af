"""Write and read sound files."""

# exercise versions: >=0.10
# exercise partners: numpy

import soundfile
from exercise import locked

with soundfile.SoundFile("silence.wav", "w", 8000, 1) as file:
    file.buffer_write(bytes(1600), dtype="int16")
assert soundfile.info("silence.wav").frames == 800

if locked("numpy"):
    import numpy

    tone = 0.5 * numpy.sin(numpy.arange(8000) / 10)
    for name in ("tone.wav", "tone.flac"):
        soundfile.write(name, tone, 8000)
        samples, rate = soundfile.read(name)
        assert rate == 8000 and numpy.allclose(samples, tone, atol=0.001)
