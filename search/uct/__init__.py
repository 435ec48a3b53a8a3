"""Monte Carlo Go with random playouts and no network."""
