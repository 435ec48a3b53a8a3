"""Games as files: finding and reading other people's, and writing Kosumi's own."""
