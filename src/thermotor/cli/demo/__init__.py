"""The real daemon on a scripted motor, with its own broker and a live view."""
