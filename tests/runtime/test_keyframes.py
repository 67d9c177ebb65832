from random import Random

import numpy as np
import pytest

from companion.announce.announcer import Announcer
from companion.runtime.keyframes import MOST_PICTURES, Keyframe, KeyframeQueue
from companion.runtime.table import Table
from companion.session.state import Arm, Circumstances
from companion.storage.box import Box
from hardware.cameras import Frame


def keyframe(seconds, repeat=False, **circumstances):
    return Keyframe(np.zeros(1), Circumstances(seconds, **{"fresh": not repeat, **circumstances}), repeat)


def queue_of(*keyframes):
    queue = KeyframeQueue()
    for one in keyframes:
        queue.put(one)
    return queue


def drained(queue, repeats=True):
    return list(iter(lambda: queue.take(repeats), None))


def seconds(keyframes):
    return [one.circumstances.seconds for one in keyframes]


def test_they_come_in_order_and_only_the_last_repeat_waits_with_no_picture_of_its_own():
    waiting = [keyframe(1), keyframe(2, True), keyframe(3, True), keyframe(4)]
    first, repeat, last = drained(queue_of(*waiting))
    assert (seconds([first, repeat, last]), repeat.image is first.image) == ([1, 3, 4], True)
    assert seconds(drained(queue_of(*waiting), repeats=False)) == [1, 4]


def test_one_with_a_hand_at_work_gives_way_and_what_the_hand_did_is_kept():
    arm = Arm(90, ())
    queue = queue_of(keyframe(1, still=False, arms=(arm,), tumbles=((1, 1),)), keyframe(2, fresh=False))
    ((now,),) = [[one.circumstances] for one in drained(queue)]
    assert (now.seconds, now.fresh, now.arms, now.tumbles, now.dropped) == (2, True, (arm,), ((1, 1),), ())


def test_moves_are_dropped_before_rolls_and_counted_and_the_next_keyframe_says_so():
    rolls = [keyframe(2 * n, tumbles=((n, n),)) for n in range(MOST_PICTURES)]
    queue = queue_of(*rolls[:3], keyframe(5), keyframe(5.5, True), *rolls[3:])
    kept = drained(queue)
    assert (seconds(kept), queue.dropped) == (seconds(rolls), 1)
    assert [lost.seconds for lost in kept[3].circumstances.dropped] == [5]


def test_a_roll_that_has_to_go_leaves_its_tumble():
    kept = drained(queue_of(*(keyframe(n, tumbles=((n, n),)) for n in range(MOST_PICTURES + 2))))
    assert len(kept) == MOST_PICTURES
    assert [lost.tumbles for lost in kept[0].circumstances.dropped] == [((0, 0),), ((1, 1),)]


@pytest.mark.parametrize(
    ("arrivals", "watched"),
    [([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6], [0, 0.2, 0.4, 0.6]), ([0, 0.2, 0.48, 0.6, 0.8], [0, 0.2, 0.48, 0.6, 0.8])],
)
def test_a_fast_camera_is_thinned_out_but_a_late_frame_does_not_cost_the_next(tmp_path, arrivals, watched):
    table, seen = Table(Box(tmp_path), Announcer(), Random(0)), []
    for seconds in arrivals:
        table.see(Frame(image := np.zeros((9, 16, 3), np.uint8), seconds))
        seen += [seconds] * (table.frame is image)
    assert seen == watched
