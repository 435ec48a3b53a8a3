"""Learning from other people's games, and AlphaGo's stages that follow it."""
