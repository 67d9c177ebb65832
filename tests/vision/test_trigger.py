from random import Random

from companion.games.cat.practice.layout import Layout
from companion.practice.hands import Hand
from companion.practice.stage import Sensor
from companion.vision.motion.stillness import Trigger


def test_it_fires_once_for_each_roll_and_never_under_a_hand_or_at_a_tumbling_die():
    table, sensor, trigger, hand, clock = Layout(1, Random(0)), Sensor(1), Trigger(), Hand(Random(0)), iter(range(99))

    def shots(frames, reaching=False):
        table.die.draw(scene := table.stage.empty())
        if reaching:
            hand.draw(scene, (1200, 520), 0)
        return sum(trigger.fires(sensor.expose(scene), next(clock) / 3) for _ in range(frames))

    assert shots(5) == 1
    for face in ("move-2", "move-2"):
        table.die.roll(face)
        assert shots(5, reaching=True) == 0
        for _tumble in range(3):
            table.die.roll(face)
            assert shots(1) == 0
        assert shots(6) == 1
    table.die.face = "large-fire"  # turned over where it lay
    assert shots(4) == 1
    assert shots(3, reaching=True) + shots(4) == 0


def test_one_frame_seen_again_is_no_table_at_rest():
    frame, trigger = Layout(1, Random(0)).draw(), Trigger()
    assert not any(trigger.fires(frame, second) for second in range(6))
