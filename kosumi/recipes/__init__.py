"""The bundled recipes, and reading and checking any recipe."""
