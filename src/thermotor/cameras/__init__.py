"""From a device or a file to frames."""
