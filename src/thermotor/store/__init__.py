"""What outlives a frame."""
