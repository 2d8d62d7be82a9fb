"""Make the README's animation from a report: animate.py handfast-report.html demo.gif.

Needs Chromium on the PATH, and the playwright and pillow packages.
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

FRAMES_PER_SECOND = 10
START, END = 2.0, 9.5


def photograph(report: Path) -> list[Image.Image]:
    frames = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 760, "height": 830})
        for frame in range(int(START * FRAMES_PER_SECOND), int(END * FRAMES_PER_SECOND)):
            page.goto(f"{report.resolve().as_uri()}#t={frame / FRAMES_PER_SECOND}&zoom=1.05")
            # A flat backdrop keeps the file small.
            page.add_style_tag(content="figure canvas { background: #2b3342 } figure { font-size: 12px }")
            frames.append(Image.open(io.BytesIO(page.locator("#panels").screenshot())).convert("RGB"))
    return frames


def main(report: Path, output: Path) -> None:
    frames = photograph(report)
    palette = frames[len(frames) // 4].quantize(40)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(output, save_all=True, append_images=rest, duration=1000 // FRAMES_PER_SECOND, loop=0)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
