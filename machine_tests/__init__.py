"""Tests that boot a real kernel under QEMU. They are slow, so `make test-kernel` runs them, and CI does not."""
