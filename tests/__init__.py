"""A regular package, so that the `tests` package that pgx installs cannot shadow it."""
