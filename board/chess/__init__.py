"""Chess. All but `settings` and `extra` need the optional packages of `kosumi[chess]`."""
