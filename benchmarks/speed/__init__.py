"""How fast each part is, as a ratio to a peer in the same run.

- `make bench` is `__main__`. It times `go_board`, `batched_search` and `kernels`, whose fastest
  peer is `onnx_tower`. `make bench-gpu` is `accelerator`.

The others are programs of their own:

- Training in 8 bits beside PyTorch: `torch_tower`.
- The cluster: `actor_scaling`, `intake`, `learner`, `feeding`, `downloads` and `long_run`.
- Playing and watching: `single_search`, `records` and `dashboard`.
- Evaluating positions from Python: `library`.
- Chess: `chess_board`, `alphabeta_tactics` and `alphabeta_techniques`.
"""
