"""The actor plays the champion against itself and streams the games to the learner."""
