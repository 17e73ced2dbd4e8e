"""What this motor should look like now. Nothing here has a clock, a thread or a file."""
