import errno
import json
import os
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.errors import BadInput
from companion.announce.announcer import Announcer
from companion.engine.answers import ways
from companion.engine.rules import Setup
from companion.games.flash.game import GAME
from companion.games.flash.rules import Claim, Sit, Start, WaterOn
from companion.runtime.replay import read_script
from companion.runtime.table import Table
from companion.session import commands
from companion.session.journal import Journals, last_saved, read_journal
from companion.session.match import Match
from companion.session.records import records_of
from companion.settings import change_settings
from companion.storage.box import Box
from companion.storage.serialising import line
from tests.helpers import Ear


def saved_game(folder):
    match, journals = Match.begin(GAME, Setup(2, {"longest_hose": 5, "hydrant_spaces": 3})), Journals(Box(folder))
    journals.begin()
    for action in (Sit((4, 4), (1, 2), ((5, 5), (9, 9))), Start(), WaterOn(), Claim(0, 2), None, Claim(1)):
        journals.current.add(match := match.after([action]) if action else match.taken_back())
        journals.save()
    return match, journals.current.path


def spoil(path, content, at, damage, cut):
    """Returns how many lines before the damage are whole."""
    at %= len(content)
    path.write_bytes(content[:at] + damage + content[at + cut :])
    return content[:at].count(b"\n")


DAMAGE = (
    st.integers(0, 9999),
    st.sampled_from([b"", b"\0", b"\n", b"9", b"-", b'"', b"[]", b"null", b"{", b"1e999"]),
    st.integers(0, 4),
)


def test_a_journal_replays_with_its_take_backs(tmp_path):
    match, _ = saved_game(tmp_path)
    saved = last_saved(Box(tmp_path))
    assert (saved.match.state, saved.match.moves, saved.damaged) == (match.state, 4, False)


def test_a_torn_last_line_loses_only_itself_and_the_file_is_left_alone(tmp_path):
    _, path = saved_game(tmp_path)
    path.write_bytes(torn := path.read_bytes()[:-9])
    saved = read_journal(path)
    assert (saved.match.state.phase, saved.damaged) == ("checking", True)
    (journals := Journals(Box(tmp_path))).resume(saved)
    journals.current.add(saved.match.after([Claim(0)]))
    journals.save()
    assert path.read_bytes() == torn
    assert last_saved(Box(tmp_path)).match.state.players[0].medals == 1


def test_a_newer_journal_is_refused(tmp_path):
    _, path = saved_game(tmp_path)
    path.write_bytes(path.read_bytes().replace(b'"format":1', b'"format":2'))
    with pytest.raises(BadInput, match="newer"):
        read_journal(path)


@given(*DAMAGE)
def test_a_damaged_journal_keeps_every_line_before_the_damage(tmp_path, at, damage, cut):
    match, path = saved_game(tmp_path)
    whole = spoil(path, path.read_bytes(), at, damage, cut)
    content = path.read_bytes()
    try:
        saved = read_journal(path)
    except BadInput as error:
        assert (whole, str(path) in str(error)) == (0, True)
    else:
        assert saved.match.lines[:whole] == match.lines[:whole]
        assert saved.damaged or len(saved.match.lines) == len(match.lines)
    assert path.read_bytes() == content


@given(*DAMAGE)
def test_a_damaged_recording_loses_at_most_its_torn_last_line_or_is_refused(tmp_path, at, damage, cut):
    head = {"format": 1, "journal": saved_game(tmp_path)[0].lines, "seed": 1, "questions": 0, "blind": False}
    head |= {"called": False, "roll": None, "rolling_area": None}
    steps = [{"look": 1, "said": []}, {"order": ["Press", {"button": "go"}], "said": []}]
    (path := tmp_path / "script").write_bytes(content := b"".join(map(line, [head, *steps])))
    sound = read_script(path)[2]
    whole = spoil(path, content, at, damage, cut)
    try:
        read = read_script(path)[2]
    except BadInput as error:
        assert (path.read_bytes() != content, str(path) in str(error)) == (True, True)
    else:
        assert len(read) == len(steps) - (not path.read_bytes().endswith(b"\n"))
        assert read[: max(whole - 1, 0)] == sound[: max(whole - 1, 0)]


def table_without_camera(box, ear):
    table = Table(box, Announcer(ear), Random(0))
    table.obey(commands.Health("camera", "unplugged"))
    table.open("flash")
    return table


def test_a_full_disk_is_said_once_and_the_game_is_saved_when_there_is_room(taught, monkeypatch):
    def full(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    table = table_without_camera(box := taught("flash"), ear := Ear())
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        for _ in range(2):
            table.obey(commands.Press("go"))
    assert ear.names.count("cannot_save") == 1
    assert "the disk is full" in table.snapshot.troubles["disk"]
    table.obey(commands.Press("go"))
    assert last_saved(box).match.state == table.snapshot.state
    assert "disk" not in table.snapshot.troubles


def test_a_move_is_on_disk_before_it_is_announced(taught):
    class Witness(Ear):
        def hear(self, announcement):
            if announcement.event.name == "seated":
                self.heard.append(json.loads(last_saved(box).path.read_text().splitlines()[-1])["play"][0][0])

    table_without_camera(box := taught("flash"), witness := Witness()).obey(commands.Press("go"))
    assert witness.heard == ["Sit"]


def test_a_restart_offers_to_resume(taught):
    first = table_without_camera(box := taught("flash"), Ear())
    first.obey(commands.Press("go"))
    second = table_without_camera(box, ear := Ear())
    assert "unfinished_game" in ear.names
    second.obey(commands.Press("go"))
    assert second.snapshot.state == first.snapshot.state


def play_to_the_end(table, seat):
    while table.snapshot.mode != "over":
        paths = {way: path for path, way in ways(table.snapshot.asked.question)}
        table.obey(commands.Answer(table.snapshot.asked.number, paths.get((Claim(seat),), next(iter(paths.values())))))


def wins(records):
    return (records["flash"].played, records["flash"].wins) if records else None


def test_a_win_counts_once_and_follows_take_backs_and_corrections(taught):
    change_settings(box := taught("flash"), {"names": ["Ada"]})
    play_to_the_end(table := table_without_camera(box, Ear()), 0)
    table.obey(commands.Repeat())
    assert wins(records_of(box)) == (1, {"Ada": 1})
    for _ in range(2):
        table.obey(commands.Touch("fire-0"))
        table.obey(commands.Answer(table.snapshot.asked.number, (1,)))  # it's all right
        assert wins(records_of(box)) == (1, {"Ada": 1})
    table.obey(commands.Touch("fire-0"))
    table.obey(commands.Answer(table.snapshot.asked.number, (2,)))  # too short
    assert wins(records_of(box)) is None
    play_to_the_end(table, 1)
    assert wins(records_of(box)) == (1, {"#2": 1})
    table.obey(commands.TakeBack())
    assert (wins(records_of(box)), last_saved(box).damaged) == (None, False)


def test_a_game_that_ends_on_a_full_disk_counts_and_is_saved_when_there_is_room(taught, monkeypatch):
    def full(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    table = table_without_camera(box := taught("flash"), Ear())
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        play_to_the_end(table, 0)
        table.obey(commands.Rematch())
        play_to_the_end(table, 1)
        assert wins(table.books.records()) == (2, {"#1": 1, "#2": 1})
    table.do_rounds()
    assert (wins(records_of(box)), table.snapshot.troubles.get("disk")) == ((2, {"#1": 1, "#2": 1}), None)
