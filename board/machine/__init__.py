"""What even the lowest layer needs of the machine: files, a cache and optional packages."""
