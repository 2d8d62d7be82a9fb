"""Use the web page in Chromium as a person would: page.py SCENARIO SCREENSHOTS ARGUMENT..."""

import json
import re
import shutil
import sys
import time
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=55_000)
problems = []
DRAW_NOTHING = "WebGL2RenderingContext.prototype.drawElements = () => {};"
START = time.monotonic()


def say(news):
    print(f"{news} after {time.monotonic() - START:.1f} s")


def open_page(browser, url, script=""):
    page = browser.new_page()
    page.set_viewport_size({"width": 860, "height": 600})
    page.set_default_timeout(50_000)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("dialog", lambda question: question.accept() if question.type == "confirm" else problems.append("alert"))
    own = (url.split("#")[0], "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
    # Without a GPU, drawing at the full rate would starve the other players.
    page.add_init_script("requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 150);" + script)
    page.goto(url)
    expect(page.locator("#gap")).to_have_text("Holding nobody")
    return page


def photograph(page, name):
    page.screenshot(path=Path(sys.argv[2]) / f"page-{name}.png")


def gaps(page):
    """The shown and the tracked gap between the palms over two seconds, in centimetres."""
    samples = []
    for _ in range(10):
        page.wait_for_timeout(200)
        samples.append([float(number) for number in re.findall(r"[\d.]+", page.inner_text("#gap"))])
    return list(zip(*samples, strict=True))


def assert_joined(page):
    expect(page.locator("#gap")).to_contain_text("Palms 0.")
    page.wait_for_timeout(1500)
    shown, tracked = gaps(page)
    assert max(shown) <= 1 and max(tracked) > 5, (shown, tracked)


def type_into(page, field, text):
    page.fill(field, text)
    page.locator(field).blur()


def room(browser, url, invitation, identity, markup, avatar):
    link = f"{url}#{urlencode({'join': invitation})}"
    page = open_page(browser, link, f"localStorage.setItem('handfast-identity', {json.dumps(identity)});")
    say("loaded")
    type_into(page, "#name", "b")
    page.select_option("#consent", "nobody")
    page.set_input_files("#avatar", avatar)
    expect(page.locator("#notice")).to_contain_text("You wear")
    page.click("#join")
    onlooker = page.locator("#players li", has_text=markup)
    expect(page.locator("#notice")).to_have_text("a may not hold your hands.")
    say("met")
    expect(onlooker.locator("small")).to_contain_text(" by ")
    assert page.locator("img").count() == 0, "a name stays text"
    say("dressed")

    page.select_option("#consent", "hands")
    page.wait_for_timeout(2000)
    page.click("canvas")
    assert_joined(page)
    photograph(page, "room")
    say("holding")

    expect(page.locator("#players li")).to_have_count(2)
    onlooker.get_by_text("Block").click()
    expect(onlooker.locator("button")).to_have_text("Unblock")
    page.click("#leave")
    expect(page.locator("#players")).to_contain_text("Partner")
    page.fill("#invitation", invitation + "-guessed")
    page.click("#join")
    expect(page.locator("#notice")).to_contain_text("the secret is wrong")


# When each pose arrives, as the page's unreliable data channel gets it.
ARRIVALS = """
window.arrivals = [];
const create = RTCPeerConnection.prototype.createDataChannel;
RTCPeerConnection.prototype.createDataChannel = function (label, options) {
  const channel = create.call(this, label, options);
  if (label === "unreliable") channel.addEventListener("message", () => arrivals.push(performance.now()));
  return channel;
};
"""


def transfer(browser, url, invitation, avatar):
    page = open_page(browser, url, ARRIVALS + DRAW_NOTHING)
    type_into(page, "#name", "b")
    page.set_input_files("#avatar", avatar)
    expect(page.locator("#notice")).to_contain_text("You wear")
    page.wait_for_timeout(2000)
    page.fill("#invitation", invitation)
    page.click("#join")
    bot = page.locator("#players li", has_text="Block")
    expect(bot).to_be_attached()
    say("met")
    expect(bot.locator("small")).to_contain_text(" by ")
    arrivals = page.evaluate("arrivals")
    longest = max(later - earlier for earlier, later in pairwise(arrivals))
    say(f"dressed, with at most {longest:.0f} ms between poses,")
    assert longest < 500
    expect(bot).not_to_be_attached()


def two(browser, url, avatar):
    host = open_page(browser, url, DRAW_NOTHING)
    host.click("#open")
    expect(host.locator("#notice")).to_have_text("You are in the room.")
    guest = open_page(browser, host.input_value("#link"), DRAW_NOTHING)
    type_into(guest, "#name", "Guest two")
    guest.set_input_files("#avatar", avatar)
    expect(guest.locator("#notice")).to_contain_text("You wear")
    guest.click("#join")
    expect(host.locator("#players")).to_contain_text("Guest two")
    say("met")
    expect(host.locator("#players li").last).to_contain_text(" by ")
    say("dressed")
    expect(host.locator("#notice")).to_contain_text("Trying again")
    guest.wait_for_timeout(1000)
    guest.click("#take")
    expect(guest.locator("#gap")).to_contain_text("Palms 0.")
    say("holding")
    for page in (host, guest):
        expect(page.locator("#notice")).to_have_text("You are in the room.")
    host.click("#shake")
    expect(guest.locator("#gap")).to_have_text("Holding nobody")
    # Chromium reports each try at the server that was down.
    problems[:] = [problem for problem in problems if "WebSocket connection" not in problem]


def desktop(browser, file, avatar):
    page = open_page(browser, Path(file).resolve().as_uri())
    expect(page.locator("#players")).to_contain_text("Partner")
    page.wait_for_timeout(2000)
    page.click("canvas")
    assert_joined(page)
    photograph(page, "desktop")
    page.keyboard.press("m")
    page.locator("#latency").fill("1000")
    expect(page.locator("#latency-text")).to_have_text("1000 ms")
    assert max(gaps(page)[0]) > 5, "without Handfast the hands come apart"
    photograph(page, "desktop-off")
    page.keyboard.press("m")

    whole = Path(avatar).read_bytes()
    for name, content, news in [("whole.vrm", whole, "You wear whole.vrm"), ("torn.vrm", whole[:9999], "torn.vrm: ")]:
        page.evaluate(
            """([name, bytes]) => {
              const dataTransfer = new DataTransfer();
              dataTransfer.items.add(new File([Uint8Array.fromHex(bytes)], name));
              document.body.dispatchEvent(new DragEvent("drop", { dataTransfer }));
            }""",
            [name, content.hex()],
        )
        expect(page.locator("#notice")).to_contain_text(news)
    assert_joined(page)
    photograph(page, "avatar")


INSTALL_HEADSET = "; window.device = new IWER.XRDevice(IWER.metaQuest3); device.installRuntime({ forceInstall: true });"
# Every line that is drawn on a sign.
SIGNS = """
window.signs = new Set();
const fill = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
  signs.add(text);
  fill.call(this, text, ...place);
};
"""


def privacy(browser, url, invitation, emulator):
    tabs = browser.new_context()
    page = open_page(tabs, url, Path(emulator).read_text() + INSTALL_HEADSET + SIGNS)
    second = open_page(tabs, url, DRAW_NOTHING)
    # Like a frozen tab, this one misses what the others save.
    deaf = "addEventListener('storage', (it) => it.stopImmediatePropagation());"
    stale = open_page(tabs, url, DRAW_NOTHING + deaf)
    page.select_option("#consent", "nobody")
    expect(second.locator("#consent")).to_have_value("nobody")
    second.close()

    page.fill("#invitation", invitation)
    page.click("#join")
    expect(page.locator("#recording")).to_have_text("● Being recorded by a")
    expect(page.locator("#recording")).to_be_in_viewport(ratio=1)
    photograph(page, "recorded")
    page.click("#enter-vr")
    page.wait_for_function("() => signs.has('● Being recorded by a')")
    page.wait_for_timeout(2000)
    photograph(page, "recorded-headset")
    page.evaluate("device.controllers.left.updateButtonValue('y-button', 1)")
    expect(page.locator("#players button")).to_have_text("Unblock")
    page.close()

    type_into(stale, "#name", "b")
    expect(stale.locator("#consent")).to_have_value("nobody")
    stale.fill("#invitation", invitation)
    stale.click("#join")
    expect(stale.locator("#players button")).to_have_text("Unblock")
    expect(stale.locator("#recording")).to_contain_text("Being recorded")
    stale.click("#leave")
    expect(stale.locator("#recording")).to_be_empty()


def headset(browser, file, emulator):
    page = open_page(browser, Path(file).resolve().as_uri(), Path(emulator).read_text() + INSTALL_HEADSET)
    page.click("#enter-vr")
    page.wait_for_function("device.activeSession")
    # The partner holds their left hand out, half a metre ahead.
    page.evaluate("""() => {
      device.quaternion.set(-0.17, 0, 0, 0.985);
      device.controllers.left.position.set(-0.25, 0.9, -0.1);
      device.controllers.right.position.set(0.24, 1.24, -0.5);
    }""")
    page.wait_for_timeout(3000)
    expect(page.locator("#gap")).to_have_text("Holding nobody")
    page.evaluate("device.controllers.right.updateButtonValue('squeeze', 1)")
    assert_joined(page)
    photograph(page, "headset")

    page.evaluate("device.controllers.right.updateAxes('thumbstick', 0, -1)")
    expect(page.locator("#latency-text")).to_have_text("600 ms")
    page.evaluate("device.controllers.right.updateButtonValue('squeeze', 0)")
    expect(page.locator("#gap")).to_have_text("Holding nobody")


with sync_playwright() as playwright:
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    launched = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
    try:
        scenarios = {it.__name__: it for it in (room, transfer, two, desktop, privacy, headset)}
        scenarios[sys.argv[1]](launched, *sys.argv[3:])
    finally:
        print(*problems, sep="\n")
    assert not problems
