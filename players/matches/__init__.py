"""Two players against each other: any two in `loop`, and two networks at speed in `pairs`."""
