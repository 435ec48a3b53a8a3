"""Whole runs, from outside: starting or revising one, and reading what it holds."""
