"""The link check: whether the installed binaries fit together, decided without a GPU."""

from lockgen.lockfile.record import Lock
from lockgen.rules.findings import Finding
from lockgen.verify.extensions import ExtensionCheck
from lockgen.verify.overwrites import overwrites
from lockgen.verify.site_packages import SitePackages


def link_faults(lock: Lock, installed: SitePackages, *, here: bool) -> list[Finding]:
    """Overwritten files come first, since they can be the cause of the other faults."""
    extensions = ExtensionCheck(lock, installed, here=here)
    return [*overwrites(lock, installed, here=here), *extensions.faults()]
