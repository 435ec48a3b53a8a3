"""The Universal Chess Interface, for the classical engine and for networks."""
