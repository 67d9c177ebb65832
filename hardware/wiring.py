"""Draws the wiring diagram from the default pins: python -m hardware.wiring > docs/wiring.svg"""

from collections.abc import Iterator

from hardware.panel import Pins

# Where each BCM pin is on the 40-pin header.
HEADER = {
    **{2: 3, 3: 5, 4: 7, 17: 11, 27: 13, 22: 15, 10: 19, 9: 21, 11: 23, 5: 29, 6: 31, 13: 33, 19: 35, 26: 37},
    **{14: 8, 15: 10, 18: 12, 23: 16, 24: 18, 25: 22, 8: 24, 7: 26, 12: 32, 16: 36, 20: 38, 21: 40},
}
GROUNDS = (39, 34)  # one in each row of the header, for the parts on that side
COLOURS = {"green": "#1d9a48", "amber": "#e8a000", "red": "#d6362c"}
INK, WIDTH, TOP, PITCH = "#2d2630", 900, 70, 30


def diagram(pins: Pins) -> str:
    return "\n".join(_elements(pins)) + "\n"


def _elements(pins: Pins) -> Iterator[str]:
    parts = {
        HEADER[pin]: (name, pin) for name, pin in {**pins.buttons(), **pins.lights(), "buzzer": pins.buzzer}.items()
    }
    height, middle = TOP + 21 * PITCH, WIDTH // 2
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif">'
    yield f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>'
    yield _text(middle, 28, "The header from above, with the USB sockets at the bottom", 16)
    yield f'<rect x="{middle - 34}" y="{TOP - 20}" width="68" height="{20 * PITCH + 10}" rx="8" fill="{INK}"/>'
    for position in range(1, 41):
        side, y = (-1 if position % 2 else 1), _row(position)
        x, rail = middle + 16 * side, middle + 420 * side
        if position in parts:
            name, pin = parts[position]
            yield _wire(x, y, rail, y, COLOURS.get(name, "#1f5fae"))
            yield _wire(rail, y, rail, _row(GROUNDS[side > 0]), INK)
            yield _text(middle + 85 * side, y - 5, f"GPIO {pin}")
            yield from _part(name, middle, side, y)
        elif position in GROUNDS:
            yield _wire(x, y, rail, y, INK)
            yield _text(middle + 85 * side, y - 5, "Ground")
        used = position in parts or position in GROUNDS
        yield f'<circle cx="{x}" cy="{y}" r="12" fill="{"#ffd24a" if used else "#bbb"}"/>'
        yield _text(x, y + 4, str(position))
    yield "</svg>"


def _part(name: str, middle: int, side: int, y: int) -> Iterator[str]:
    if name in COLOURS:
        yield from _label(middle + 170 * side, y, 56, "330 Ω", "#f1dfb8")
        yield from _label(middle + 310 * side, y, 170, f"{name.capitalize()} LED", "#fff", COLOURS[name])
        yield _text(middle + 215 * side, y - 4, "+")
    elif name == "buzzer":
        yield from _label(middle + 170 * side, y, 56, "330 Ω", "#f1dfb8")
        yield from _label(middle + 310 * side, y, 170, "Passive piezo", "#ddd")
    else:
        words = f"{name.replace('-', ' ').capitalize()} button" + (" (optional)" if name.startswith("seat") else "")
        yield from _label(middle + 310 * side, y, 170, words, "#dcebff")


def _label(x: int, y: int, width: int, words: str, fill: str, edge: str = INK) -> Iterator[str]:
    shape = f'x="{x - width // 2}" y="{y - 11}" width="{width}" height="22" rx="6"'
    yield f'<rect {shape} fill="{fill}" stroke="{edge}" stroke-width="2"/>'
    yield _text(x, y + 4, words)


def _row(position: int) -> int:
    return TOP + (position - 1) // 2 * PITCH


def _wire(x1: int, y1: int, x2: int, y2: int, colour: str) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}" stroke-width="3" stroke-linecap="round"/>'


def _text(x: int, y: int, words: str, size: int = 13) -> str:
    return f'<text x="{x}" y="{y}" font-size="{size}" text-anchor="middle" fill="{INK}">{words}</text>'


if __name__ == "__main__":
    print(diagram(Pins()), end="")
