"""`kosumi gtp`: any player of Go, over the Go Text Protocol, version 2."""
