"""A run's settings. Begin with `recipe`. Each of its sections has a module of the same name.

They are all in this low layer because every network file and every role holds a whole recipe.
"""
