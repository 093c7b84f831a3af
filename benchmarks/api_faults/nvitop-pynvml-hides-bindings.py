"""Ask for the host's memory, which needs no GPU."""

from nvitop import host

assert host.virtual_memory().available > 0
