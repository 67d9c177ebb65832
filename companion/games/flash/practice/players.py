"""Pretend children who race to build hoses, and sometimes get it wrong."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from calibration.images import Image, Point
from companion.engine.rules import Action
from companion.games.flash.practice.art import POSITIONS, Art
from companion.games.flash.practice.layout import MIDDLE, Board, Piece, all_pieces, joining, seated_boards, write_lesson
from companion.games.flash.rules import MEDALS_TO_WIN, Claim, Count, NoClaim, Sit, Start, State, WaterOn
from companion.practice.script import Beat, Expect, Press, Reach, Settle
from companion.practice.stage import Stage, put

NOZZLE_HOME = (MIDDLE[0] + 470, MIDDLE[1])


class FlashPractice:
    mistakes: tuple[str, ...] = ("wrong tile", "gap", "short hose", "no nozzle", "hydrant not moved", "not passed")
    beside_the_play: Point = (1850, 1030)

    def __init__(self, seed: int, players: int) -> None:
        self._seed, self._chance = seed, Random(f"flash play {seed} {players}")
        self.art, self.stage = Art(seed), Stage(seed)
        self.boards = self._sit_down(players)
        self.pile = all_pieces()
        self._mix()

    def write_lessons(self, folder: Path) -> None:
        write_lesson(self.art, self.stage, Random(f"flash lesson {self._seed}"), folder / "flash")

    def draw(self) -> Image:
        scene = self.stage.empty()
        for piece in self.pile:
            (x, y, angle), sprite = self._lying[piece.printed, piece.copy], self.art.tile(piece.printed, piece.copy)
            put(scene, sprite, (x, y), angle)
        if not any(board.nozzle for board in self.boards):
            put(scene, self.art.nozzle, NOZZLE_HOME, 30)
        for board in self.boards:
            board.draw(scene, self.art)
        return self.stage.lit(scene)

    def arrange(self, state: State) -> None:
        if state.players and len(state.players) != len(self.boards):
            self.boards = self._sit_down(len(state.players))
        for board in self.boards:
            self._take_off(board, 0)
        for board, player in zip(self.boards, state.players, strict=False):
            board.places, board.start, board.medals = player.places, player.start or board.start, player.medals

    def play(self, state: State) -> Iterator[Beat]:
        match state.phase:
            case "seating":
                yield Expect("boards_seen", {"count": len(self.boards)})
                yield Press("go")
                yield Expect("race_started", truth=(Sit(tuple(board.places for board in self.boards)), Start()))
            case "preparing":  # only after a correction; otherwise they prepare as soon as the round is won
                yield Reach(MIDDLE)
                self.arrange(state)
                yield Settle()
                yield Press("go")
                yield Expect("race_started", truth=(Start(),))
            case "mending" | "set":
                yield Press("go")
                yield Expect("race_started", truth=(Start(),))
            case "race":
                yield from self._race()
            case "checking":
                yield Press("go")
                yield Expect("no_claim", truth=(NoClaim(),))
            case "counting":
                yield Press("go")
                yield Expect("prepare", truth=(Count((0,) * len(self.boards)),))

    def _sit_down(self, players: int) -> list[Board]:
        art, chance = self.art, self._chance
        boards = seated_boards(players, art.longest_hose - art.hydrant_spaces // 2, chance)
        for board, start in zip(boards, chance.sample(POSITIONS, players), strict=True):
            board.start = start
        if chance.random() < 0.4:  # a parent plays, with a handicap
            chance.choice(boards).places += 1
        return boards

    def _mix(self) -> None:
        chance = self._chance
        chance.shuffle(self.pile)
        self._lying = {
            (piece.printed, piece.copy): (
                MIDDLE[0] + chance.uniform(-420, 380),
                MIDDLE[1] + chance.uniform(-190, 190),
                chance.uniform(0, 360),
            )
            for piece in all_pieces()
        }

    def _take_off(self, board: Board, keep: int) -> None:
        self.pile += [Piece(piece.printed, piece.copy) for piece in board.tiles[keep:] if piece]
        del board.tiles[keep:]
        board.nozzle = False

    def _build(self, board: Board, length: int, wrong: int | None = None, gap: int | None = None) -> None:
        for number in range(len(board.tiles) + 1, length + 1):
            last = next((piece for piece in reversed(board.tiles) if piece), None)
            end = last.ends[1] if last else board.start or 1
            board.tiles.append(None if number == gap else joining(end, self.pile, fits=number != wrong))

    def _race(self) -> Iterator[Beat]:
        chance = self._chance
        seat = chance.randrange(len(self.boards))
        board, room = self.boards[seat], self.boards[seat].places - len(self.boards[seat].tiles)
        for other in self.boards:
            yield Reach(other.centre)
            if other is not board:
                self._build(other, chance.randrange(other.places))
        mistake = chance.choice(self.mistakes[:4]) if room >= 2 and chance.random() < 0.45 else None
        if mistake == "no nozzle":
            yield Press(f"seat-{seat + 1}")
            yield Expect("no_claim", truth=(WaterOn(), NoClaim()), mistake=mistake)
            return
        slip = chance.randint(len(board.tiles) + 1, board.places - 1) if mistake else 0
        yield Reach(board.spot(self.art.place(0)))
        length = board.places - (mistake == "short hose")
        self._build(board, length, slip if mistake == "wrong tile" else None, slip if mistake == "gap" else None)
        board.nozzle = True
        if button := chance.choice([None, "go", f"seat-{seat + 1}"]):
            yield Press(button)
        if mistake is None:
            yield from self._win_round(seat)
            return
        if mistake == "short hose":
            yield Expect("hose_short", {"seat": seat}, (WaterOn(), Claim(seat, short=True)), mistake)
        else:
            tile = slip + (mistake == "gap")
            yield Expect("hose_broken", {"seat": seat, "tile": tile}, (WaterOn(), Claim(seat, tile)), mistake)
        yield Reach(board.centre)
        self._take_off(board, length if mistake == "short hose" else slip - 1)
        self._mix()
        yield Expect("all_set")

    def _win_round(self, seat: int) -> Iterator[Beat]:
        winner, art = self.boards[seat], self.art
        fewest = min(len(board.tiles) for board in self.boards if board is not winner)
        steps = [1 if board is winner else -(len(board.tiles) == fewest) for board in self.boards]
        yield Expect("medal", {"seat": seat}, (WaterOn(), Claim(seat)))
        winner.medals += 1
        if winner.medals == MEDALS_TO_WIN:
            return
        counted: tuple[Action, ...] = (Count(tuple(int(step >= 0) for step in steps)),)
        shortest = art.longest_hose - art.hydrant_spaces + 1
        due = [
            min(max(b.places + step, shortest), art.longest_hose) for b, step in zip(self.boards, steps, strict=True)
        ]
        for mover, step in enumerate(steps):
            if step:
                yield Expect("hydrant", {"seat": mover, "step": due[mover] - self.boards[mover].places}, counted)
        yield Reach(MIDDLE)
        slip = self._chance.choice([None, None, *self.mistakes[4:]])
        for board, places in zip(self.boards, due, strict=True):
            self._take_off(board, 0)
            if not (board is winner and slip == "hydrant not moved"):
                board.places = places
        self._mix()
        if winner.places != due[seat]:
            yield Expect("hydrant_misplaced", {"seat": seat, "spaces": 1}, mistake=slip)
            yield Reach(winner.centre)
            winner.places = due[seat]
        elif slip == "not passed":
            yield Expect("pass_starts", mistake=slip)
            yield Reach(winner.centre)
        starts = [board.start for board in self.boards]
        for number, board in enumerate(self.boards):
            board.start = starts[number - 1]
        yield Expect("all_set")


PRACTICE = FlashPractice
