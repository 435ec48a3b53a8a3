"""What a chess position is worth without search. Begin reading at `tapered`."""
