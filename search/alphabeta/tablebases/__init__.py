"""Solved chess endings: Kosumi's own, and Syzygy's."""
