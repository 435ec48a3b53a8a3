"""The page that shows how runs are going."""
