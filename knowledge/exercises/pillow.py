"""Draw, transform, save and load an image."""

# exercise versions: >=7
# exercise partners: numpy

from exercise import locked
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

image = Image.new("RGB", (64, 48), "red")
ImageDraw.Draw(image).text((2, 2), "cat", fill="white")
assert len(image.getcolors()) > 1
changed = ImageEnhance.Contrast(ImageOps.mirror(image).filter(ImageFilter.BLUR)).enhance(2)
assert changed.resize((32, 24)).rotate(90, expand=True).convert("L").size == (24, 32)
for kind in ("png", "jpg", "gif", "tiff"):
    image.save("image." + kind)
    with Image.open("image." + kind) as loaded:
        assert loaded.convert("RGB").getpixel((60, 44))[0] > 240

if locked("numpy"):
    import numpy

    assert Image.fromarray(numpy.array(image)).tobytes() == image.tobytes()
