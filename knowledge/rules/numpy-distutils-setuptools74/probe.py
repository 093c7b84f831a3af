"""Ask NumPy what it was built with."""

from numpy.distutils import system_info

assert system_info.system_info
