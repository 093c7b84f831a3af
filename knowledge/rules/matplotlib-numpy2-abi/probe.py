"""Draw a loss curve."""

import io

from matplotlib.figure import Figure

figure, picture = Figure(), io.BytesIO()
figure.subplots().plot([3, 2, 1])
figure.savefig(picture, format="png")
assert picture.getvalue().startswith(b"\x89PNG")
