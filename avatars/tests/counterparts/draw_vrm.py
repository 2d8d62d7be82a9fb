"""Run draw_vrm.js in Chromium for each job in a JSON file, and print the results: draw_vrm.py JOBS.json."""

import base64
import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent
# Nothing listens there: every request is answered from this folder.
ORIGIN = "http://localhost/"
IMPORTS = {
    "three": "/node_modules/three/build/three.module.js",
    "three/addons/": "/node_modules/three/examples/jsm/",
    "@pixiv/three-vrm": "/node_modules/@pixiv/three-vrm/lib/three-vrm.module.js",
}
PAGE = f'<script type="importmap">{json.dumps({"imports": IMPORTS})}</script>'


def serve(route):
    if name := route.request.url.removeprefix(ORIGIN):
        route.fulfill(path=HERE / name, content_type="text/javascript")
    else:
        route.fulfill(body=PAGE, content_type="text/html")


def run(page, job):
    job["bytes"] = base64.b64encode(Path(job["file"]).read_bytes()).decode()
    script = "async (job) => JSON.stringify(await (await import('/draw_vrm.js')).run(JSON.parse(job)))"
    result = json.loads(page.evaluate(script, json.dumps(job)))
    for view, picture in zip(job.get("views", []), result.pop("pictures"), strict=True):
        Path(view["picture"]).write_bytes(base64.b64decode(picture.split(",")[1]))
    return result


with sync_playwright() as playwright:
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
    page = browser.new_page()
    page.route(f"{ORIGIN}**", serve)
    page.goto(ORIGIN)
    print(json.dumps([run(page, job) for job in json.loads(Path(sys.argv[1]).read_text())]))
