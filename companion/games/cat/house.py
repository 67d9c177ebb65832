"""What is known of one family's house and its pieces."""

from dataclasses import dataclass

from companion.vision.slots.reader import SlotModel


@dataclass(frozen=True)
class House:
    model: SlotModel  # its slots are the spots, and its stands the spaces from the truck on
    space_floors: tuple[int, ...]
    spot_floors: tuple[int, ...]
