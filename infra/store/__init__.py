"""Named objects in a folder or a bucket, and the logs, checksums and leases on top of them."""
