"""AlphaGo's input of 2016: its 49 planes, and the ladder reader that two of them need."""
