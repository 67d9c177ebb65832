"""Flash's practice boards with hoses on them, and whether a reading tells the truth about them."""

from math import dist
from random import Random

from companion.games.flash.practice.art import Art
from companion.games.flash.practice.layout import all_pieces, joining, seated_boards
from companion.practice.stage import Stage
from tests.helpers import SEED

ART, STAGE = Art(SEED), Stage(SEED)


def laid(seed, players=4, art=ART):
    """The near board is complete and has the nozzle. The others are broken, short, and have a gap."""
    chance, pile = Random(seed), all_pieces()
    chance.shuffle(pile)
    boards = seated_boards(players, art.longest_hose, chance)
    for board, start in zip(boards, chance.sample(range(1, 6), players), strict=True):
        board.start = end = start
        board.places -= board.number % art.hydrant_spaces
        for number in range(2 if board.number == 2 else board.places):
            board.tiles.append(piece := joining(end, pile, fits=(board.number, number) != (1, 2)))
            end = piece.ends[1]
        if board.number == 3:
            board.tiles[1] = None
    boards[0].nozzle = True
    return boards


def drawn(boards, stage=STAGE, art=ART):
    scene = stage.empty()
    for board in boards:
        board.draw(scene, art)
    return scene


def truth(board):
    tiles = [piece.ends if piece else None for piece in board.tiles] + [None] * (board.places - len(board.tiles))
    return board.start, tuple(tiles), board.nozzle


def told(seen):
    return seen.start, seen.tiles, seen.nozzle


def reading_of(reading, board):
    return next((seen for seen in reading.boards if dist(seen.centre, board.centre) < 40), None)


def sure(reading):
    return {told(seen) for seen in reading.boards if seen.verdict != "unsure"}


def truths(boards):
    return set(map(truth, boards))
