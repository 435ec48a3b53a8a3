"""Long checks of correctness, of which the tests run a sample."""
