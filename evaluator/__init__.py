"""The evaluator plays candidates against the champion, promotes winners and rates them."""
