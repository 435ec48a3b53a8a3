"""What the benchmarks share: clusters, a stand-in bucket, timing and pictures."""
