"""What the command line and the Python API both do. Operations return data and raise errors.

None prints: `kosumi.display` turns what they give into text.
"""
