"""Threads, queues and devices: all that feeds a session and carries out its effects."""
