"""What a role needs as a process: signals, logs, gRPC, access, health and metrics."""
