"""The manifests, and `make site`, which writes a site from them."""
