"""The learner stores the games that actors send, trains on them and publishes candidates."""
