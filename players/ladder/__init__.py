"""A fixed Elo scale: reference players of known strength, and placing others among them.

`file` is a ladder as it is stored, and `games` plays against its rungs.
"""
