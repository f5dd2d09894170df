"""Headless Chromium, driven through a pair of pipes. It opens only local files, and no socket."""

import base64
import json
import os
import select
import subprocess

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
)
# Chromium refuses to start its sandbox as root.
AS_ROOT = ("--no-sandbox",) if os.geteuid() == 0 else ()
PATIENCE = 120


class Browser:
    def __init__(self, program, profile):
        # Chromium reads commands from descriptor 3, and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        command = [*shell, program, *FLAGS, *AS_ROOT, f"--user-data-dir={profile}", "about:blank"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.events, self._unread, self._sent, self._session = [], b"", 0, {}
        self._nudge = 0
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Runtime"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE)
        self.process.stdout.close()

    def send(self, method, **params):
        self._sent += 1
        message = {"id": self._sent, "method": method, "params": params, **self._session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._sent:
            self.events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium does not answer"
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium has stopped"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def open(self, path, width=1280, height=800, media="screen", scale=1, touch=False):
        self.send(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=scale, mobile=False
        )
        self.send("Emulation.setTouchEmulationEnabled", enabled=touch)
        self.send("Emulation.setEmulatedMedia", media=media)
        self.send("Input.dispatchMouseEvent", type="mouseMoved", x=0, y=0)
        self.events.clear()
        self.send("Page.navigate", url=path.resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self._receive())

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def value(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression):
        """The expression's value at each element `e` that the selector finds."""
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => {expression})")

    def point_at(self, selector):
        place = "(e.scrollIntoView({block: 'center'}), e.getBoundingClientRect().toJSON())"
        box = self.value(f"((e) => {place})(document.querySelector({json.dumps(selector)}))")
        self._nudge = 1 - self._nudge  # A hand never comes back to the very same pixel.
        spot = {"x": box["x"] + 20 + self._nudge, "y": box["y"] + box["height"] / 2}
        self.send("Input.dispatchMouseEvent", type="mouseMoved", **spot)
        return spot

    def click(self, selector):
        self.click_at(self.point_at(selector))

    def click_at(self, spot):
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **spot)

    def press(self, key):
        code = {"Tab": 9, "Enter": 13, "ArrowUp": 38, "ArrowDown": 40}[key]
        for kind in ("rawKeyDown", "keyUp"):
            self.send("Input.dispatchKeyEvent", type=kind, key=key, code=key, windowsVirtualKeyCode=code)

    def settle(self):
        """Only after drawing does the browser tell a page what has scrolled under the pointer."""
        self.value("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))")

    def copied(self, selector):
        self.send("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        self.value("navigator.clipboard.writeText('')")
        self.click(selector)
        return self.value("navigator.clipboard.readText()")

    def downloaded(self, selector, folder):
        self.send("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        self.events.clear()
        self.click(selector)
        while not any(event["state"] == "completed" for event in self.seen("Page.downloadProgress")):
            self.events.append(self._receive())
        return folder / self.seen("Page.downloadWillBegin")[0]["suggestedFilename"]

    def pdf(self):
        return base64.b64decode(self.send("Page.printToPDF")["data"])
