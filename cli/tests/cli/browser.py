"""Use a report in Chromium as a person would: browser.py REPORT.html TITLE."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

# For each panel, how many pixels have the first body's orange and the second's blue.
BODY_PIXELS = """() => [...document.querySelectorAll("figure canvas")].map((canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const counts = [0, 0];
  for (let i = 0; i < data.length; i += 4) {
    if (data[i + 3] === 255 && Math.abs(data[i] - data[i + 2]) > 60) counts[+(data[i + 2] > data[i])]++;
  }
  return counts;
})"""


def check(page, report, title):
    problems = []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: request.url.startswith(report) or problems.append(request.url))
    page.goto(f"{report}#t=4")

    def picture():
        page.evaluate("() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
        return page.locator("figure canvas").last.screenshot()

    assert page.inner_text("h1") == title
    assert "<b>" in page.inner_text("#legend"), "a player's name is shown as text"
    counts = page.evaluate(BODY_PIXELS)
    assert len(counts) == 4, "two screens, off and on"
    assert min(min(pair) for pair in counts) > 2000, counts
    gaps = [float(text.split()[1]) for text in page.locator("figcaption output").all_inner_texts()]
    assert min(gaps[:2]) > 5 and max(gaps[2:]) <= 1, gaps

    pictures = [picture()]
    assert picture() == pictures[0], "paused, it stays still"
    page.locator("#scrub").fill("210")
    pictures.append(picture())
    assert page.inner_text("#clock") == "7.00 s"
    page.mouse.move(200, 200)
    page.mouse.down()
    page.mouse.move(350, 220, steps=3)
    page.mouse.up()
    pictures.append(picture())
    page.select_option("#look", index=1)
    pictures.append(picture())
    assert len(set(pictures)) == 4, "scrubbing, orbiting and looking closer each change the picture"

    page.click("#play")
    page.wait_for_function("document.getElementById('scrub').value > 215")
    page.click("#plot", position={"x": 60, "y": 40})
    picture()
    assert page.inner_text("#play") == "Play"
    assert int(page.input_value("#scrub")) < 15
    assert not problems, problems


with sync_playwright() as playwright:
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
    check(browser.new_page(), Path(sys.argv[1]).resolve().as_uri(), sys.argv[2])
