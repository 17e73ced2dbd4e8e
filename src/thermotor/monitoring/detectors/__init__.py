"""Each detector answers one question from an observation, and reads no other detector."""
