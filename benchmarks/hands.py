"""Scores `companion watch` on labelled videos: python -m benchmarks.hands FOLDER

The folder's hands.json gives, for each video, ranges of frames with a hand over the board and without.
"""

import json
import subprocess
import sys
from pathlib import Path

LONG_FRAMES, SETTLING_FRAMES = 20, 10


def failures(video: Path, labels: dict[str, list[list[int]]]) -> list[str]:
    command = [sys.executable, "-m", "companion", "watch", str(video), "--json"]
    still = [json.loads(line)["table"] == "still" for line in subprocess.check_output(command).splitlines()]
    hands = [frame for first, last in labels["hand_over_board"] for frame in range(first, last + 1)]
    stretches = [first for first, last in labels.get("no_hand_over_board", []) if last - first + 1 >= LONG_FRAMES]
    waits = [next((n for n, calm in enumerate(still[first:]) if calm), len(still)) for first in stretches]
    found = [f"frame {frame} has a hand, and is still" for frame in hands if still[frame]]
    found += [f"a stretch is still only after {wait} frames" for wait in waits if wait >= SETTLING_FRAMES]
    if not hands:
        found += [f"frame {n} is busy" for n in range(SETTLING_FRAMES, len(still)) if not still[n]]
    print(f"{video.name}: {sum(still)} of {len(still)} frames still, {len(hands)} with a hand; waits {waits}")
    return found


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    videos = json.loads((folder / "hands.json").read_bytes())
    sys.exit("\n".join(found for name in videos for found in failures(folder / name, videos[name])) or None)
