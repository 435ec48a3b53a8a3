"""What the operations give, as text for a terminal or a notebook."""
