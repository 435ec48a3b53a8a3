"""The Python API, which `kosumi` exports. It needs all of Kosumi's packages."""

from kosumi.packages import NAMES, check_unshadowed

for package in NAMES:
    check_unshadowed(package)
