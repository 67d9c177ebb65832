"""Finds a large flat thing that was taught, anywhere in a photo and turned any way.

Landmarks in a small copy of the photo propose where it might lie. Its edges then settle each proposal, or refute it.
"""

from companion.vision.finding.flats import Flat, Pose
from companion.vision.finding.search import Findable, Finder, learn_to_find
from companion.vision.finding.views import Views, carry

__all__ = ["Findable", "Finder", "Flat", "Pose", "Views", "carry", "learn_to_find"]
