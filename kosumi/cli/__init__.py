"""The command line, with a file for each family of commands."""
