"""Networks and their files.

Begin with `network`, the interface, and `prediction`, its output. The usual network is `resnet`,
which is made of `layers` and `heads`, and which `flax_network` puts behind the interface.
`symmetry` ties its weights, and `growth` enlarges it during a run.

`architectures` builds the network that a recipe names, `outside` loads a user's own, and `file`
stores one. `go/` and `chess/` have each game's own layers, `cpu/` runs the tower in 8 bits, and
`lineage/` has the networks that came before AlphaGo Zero's.
"""
