"""The champion against itself. `lanes` is the device's part, and `host` the rest."""
