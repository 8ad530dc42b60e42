"""A person at the page, and control of when and whether the server's answers reach it."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import expect

PATIENCE = 120_000  # Milliseconds. A first request may compile a game.


def wait_until(page, is_so):
    """The page's events are handled meanwhile."""
    for _ in range(PATIENCE // 10):
        if is_so():
            return
        page.wait_for_timeout(10)
    raise TimeoutError


class Visitor:
    """Any script error, dialog or request to another site goes into `trouble`."""

    def __init__(self, page):
        self.page, self.trouble = page, []
        page.on("console", self._on_console)
        page.on("pageerror", lambda error: self.trouble.append(error))
        page.on("dialog", lambda dialog: self.trouble.append(dialog))
        page.on("request", self._on_request)
        self.moves, self.status = page.locator(".move-list button"), page.locator(".status")
        self.seats, self.alert = page.locator(".seat strong"), page.get_by_role("alert")

    def _on_console(self, message):
        is_refusal = "Failed to load resource" in message.text and "/api/" in message.location["url"]
        if message.type == "error" and not is_refusal:
            self.trouble.append(message.text)

    def _on_request(self, request):
        if urlsplit(request.url.removeprefix("blob:")).hostname != "127.0.0.1":
            self.trouble.append(request.url)

    def visit(self, view, **values):
        self.page.goto(f"#{view}?{urlencode(values, doseq=True)}")

    def value(self, name):
        """From the address."""
        return dict(parse_qsl(self.page.evaluate("location.hash").partition("?")[2])).get(name, "")

    def square(self, row, column):
        return self.page.locator(f'[data-place="{row},{column}"]')

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()

    def choose(self, label, value):
        """As with a mouse, which leaves the menu in focus."""
        menu = self.page.get_by_label(label, exact=True)
        menu.focus()
        menu.select_option(value)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def paste(self, text):
        self.page.get_by_label("Position or games").fill(text)
        self.click("Load")

    def open_file(self, content):
        file = {"name": "games.pdn", "mimeType": "text/plain", "buffer": content}
        self.page.locator("input[type=file]").set_input_files(file)

    def download(self, button="Download"):
        with self.page.expect_download() as download:
            self.click(button)
        return download.value.path()

    def sees_moves(self, moves):
        """The whole list, whatever marks the moves have."""
        expect(self.moves).to_have_text([re.compile(rf"^{re.escape(move)}[?!]*$") for move in moves])

    def sees_ply(self, count):
        expect(self.moves.nth(count - 1)).to_have_attribute("aria-current", "step")

    def hold(self, pattern):
        return Held(self.page, re.compile(f"/api/{pattern}"))


class Held:
    """Requests that get no answer until the test says so."""

    def __init__(self, page, pattern):
        self._page, self._routes, self._is_holding = page, [], True
        page.route(
            pattern, lambda route: self._routes.append(route) if self._is_holding else route.fallback()
        )

    def wait(self):
        wait_until(self._page, lambda: self._routes)

    def release(self):
        """The latest request goes first."""
        self._end(lambda route: route.fallback())

    def fail(self):
        self._end(lambda route: route.abort())

    def _end(self, answer):
        self.wait()
        self._is_holding = False
        for route in reversed(self._routes):
            answer(route)
