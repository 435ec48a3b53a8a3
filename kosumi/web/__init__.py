"""The pages in the browser: the dashboard, and the board that `kosumi play` serves."""
