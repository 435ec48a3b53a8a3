"""The replay buffer, here called the window: the newest games, which training draws from."""
