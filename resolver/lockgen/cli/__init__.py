"""The command line."""

import gc

# A run is short and makes many small objects, so eager collection only costs time.
# Set here, since the imports would otherwise trigger it dozens of times.
gc.set_threshold(200_000)
