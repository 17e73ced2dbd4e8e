"""Plumbing that any program needs: files, ports, logs, threads and compiling."""
