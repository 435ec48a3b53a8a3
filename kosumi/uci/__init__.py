"""The Universal Chess Interface, for any player of chess."""
