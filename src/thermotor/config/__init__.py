"""The configuration: its values, and reading them from a file."""
