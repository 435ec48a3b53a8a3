"""The store, the layout of a run in it, gRPC plumbing, devices and processes."""
