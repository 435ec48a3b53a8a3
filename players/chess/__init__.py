"""Players of chess, on a board of python-chess."""
