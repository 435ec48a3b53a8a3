"""The pages in the browser: the dashboard, and the board that `kosumi play` serves."""

DASHBOARD_ADDRESS, PLAY_ADDRESS = "127.0.0.1:8600", "127.0.0.1:8700"
