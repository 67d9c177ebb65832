"""Finds a large flat thing that was taught, anywhere in a photo and turned any way.

Landmarks in a small copy of the photo propose where it might lie. Its edges then confirm each proposal, or refute it.
"""
