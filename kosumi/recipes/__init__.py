"""The bundled recipes, and how a command's --recipe and --set become a checked `Recipe`.

`reading` reads files, `assignments` reads --set, `composing` joins them, and `checks` finds faults.
"""
