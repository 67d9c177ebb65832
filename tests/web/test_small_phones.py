"""No word breaks on the smallest phone, in any language."""

import re
import shutil
from random import Random

import numpy as np
import pytest
from playwright.sync_api import expect

from companion.announce.announcer import Announcer
from companion.games import NAMES
from companion.runtime.table import Table
from companion.storage.box import Box
from companion.web.context import AppContext
from companion.web.pairing import Pairing
from companion.web.server import listen, serving
from companion.web.state import state_of
from companion.words import CATALOGUES, LANGUAGES, speak_in
from tests.web.tables import scenes_of_a_game

pytestmark = pytest.mark.slow
SMALLEST = {"viewport": {"width": 320, "height": 568}}
# Words that lie on two lines, or reach out of their button, their card or the screen.
BROKEN_WORDS = """(part) => {
  const broken = [], range = new Range();
  const texts = document.createTreeWalker(part ?? document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode, around = text.parentElement.closest("button, a, .card, .seat, #bubble, body");
    const frame = around.getBoundingClientRect();
    for (const { 0: word, index } of text.data.matchAll(/\\p{L}{2,}/gu)) {
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      const [first, ...others] = range.getClientRects();
      const sticksOut = first && (first.left < frame.left - 1 || first.right > Math.min(frame.right, 320) + 1);
      if (sticksOut || others.some((piece) => piece.top > first.top + 2)) broken.push(word);
    }
  }
  return document.documentElement.scrollWidth > 320 ? [...broken, "(the page is too wide)"] : broken;
}"""
IN_EACH_STATE = f"""async (states) => {{
  const {{ showState }} = await import("/static/play.js");
  return states.flatMap((state) => (showState(state), ({BROKEN_WORDS})(document.querySelector("#play"))));
}}"""
SHOW_ALL = """(parts) => {
  for (const part of document.querySelectorAll(parts)) part.hidden = false;
  for (const details of document.querySelectorAll("details")) details.open = true;
}"""


@pytest.fixture(scope="module")
def box(taught_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("box")
    for name in NAMES:
        shutil.copytree(taught_folder(name), folder, dirs_exist_ok=True)
    return Box(folder)


@pytest.fixture(scope="module")
def scenes(box):
    """Of a game of each kind: those that show anything new."""
    table, seen, kept = Table(box, Announcer(), Random(0), keeps=False), set(), []
    for scene in (scene for name in NAMES for scene in scenes_of_a_game(table, name)):
        choices = scene.asked.question.choices
        shown = {told.name for told in scene.said} | {
            (len(choices) > 3, re.sub(r"\d", "", repr(choice.label))) for choice in choices
        }
        kept += [scene] if shown - seen else []
        seen |= shown
    return kept


def words_alone(scene):
    """Pictures take time to draw, and their frames keep their size without them."""
    state = state_of(scene)
    for choice in state["question"]["choices"]:
        choice["picture"] = []
    if state["game"]:
        state["game"]["drawing"]["shapes"] = []
    return state


def longest_words(language):
    """Of all that can be said, since no one game has every fault."""
    catalogue, start = ("de", "msgid") if language == "en" else (language, "msgstr")
    lines = re.findall(rf"^{start}.*", (CATALOGUES / f"{catalogue}.po").read_text(encoding="utf-8"), re.MULTILINE)
    return sorted(set(re.findall(r"[^\W\d_]+", " ".join(lines))), key=lambda word: (len(word), word))[-12:]


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_word_breaks_at_320_pixels(new_phone, box, scenes, language):
    speak_in(language)
    table, states = Table(box, Announcer(), Random(0), keeps=False), [*map(words_alone, scenes)]
    table.open()
    table.frame = np.full((90, 160, 3), 128, np.uint8)  # to be aimed at
    longest = [{"text": " ".join(longest_words(language)), "cue": "fault"}]
    states.append({**states[0], "ruling": longest})
    home = AppContext(table, table.obey, Pairing(box))
    with listen("127.0.0.1", 0) as listener, serving(home, listener, "127.0.0.1"):
        page, address = new_phone(**SMALLEST), f"http://127.0.0.1:{listener.getsockname()[1]}"
        page.goto(address)
        broken = page.evaluate(BROKEN_WORDS)
        page.goto(f"{address}/pair?token={home.pairing.token}")
        expect(page.locator("#choices button")).to_have_count(len(NAMES))
        page.click("#how-to-play")
        expect(page.locator("#guide-games button")).to_have_count(len(NAMES))
        broken += page.evaluate(BROKEN_WORDS)
        page.keyboard.press("Escape")
        broken += page.evaluate(IN_EACH_STATE, states)
        page.evaluate(SHOW_ALL, "#empty-box, #report, #asleep, #offline")
        broken += page.evaluate(BROKEN_WORDS)
        for screen, filled in [("teach", "[data-subject]"), ("check", "#checks input"), ("set-up", "#settings")]:
            page.evaluate(f"location.hash = '{screen}'")
            expect(page.locator(filled).first).to_be_visible()
            page.evaluate(SHOW_ALL, "#anywhere, #teach-first")
            broken += page.evaluate(BROKEN_WORDS)
        page.evaluate("document.body.classList.remove('without-camera')")
        broken += page.evaluate(BROKEN_WORDS)
        assert broken == []
        # The check itself must be able to fail.
        page.evaluate("document.querySelector('legend').append(' ' + 'w'.repeat(40))")
        assert "w" * 40 in page.evaluate(BROKEN_WORDS)
        page.close()
