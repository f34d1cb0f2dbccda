"""A reviewer in Label Studio's own editor, in a browser."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.label_studio_server import EMAIL

_PATIENCE_MS = 120_000


class Editor:
    def __init__(self, context, url, password):
        # Asked for this, the server would fetch its tips from the internet.
        context.route(lambda address: "heidi-tips" in address, lambda route: route.abort())
        self.url, self.page = str(url).rstrip("/"), context.new_page()
        self.page.set_default_timeout(_PATIENCE_MS)
        self.page.goto(f"{self.url}/user/login/")
        self.page.locator("#email").fill(EMAIL)
        self.page.locator("#password").fill(password)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    @contextmanager
    def labelling(self, project, clip_ms):
        """Opens the project's task, waits until its whole clip is decoded, and then submits it."""
        self.page.goto(f"{self.url}/projects/{project}/data?labeling=1")
        submit = self.page.get_by_role("button", name="Submit current annotation")
        submit.wait_for()
        if clip_ms:
            length = f"00:{clip_ms // 60_000:02}:{clip_ms // 1000 % 60:02}:{clip_ms % 1000:03}"
            shown = self.page.get_by_role("textbox", name="__:__:__:___").nth(1)
            expect(shown).to_have_value(length, timeout=_PATIENCE_MS)
        yield self.page
        with self.page.expect_response(_stores_an_annotation) as stored:
            submit.click()
        assert stored.value.ok, stored.value.text()


def _stores_an_annotation(response):
    return response.request.method == "POST" and "/annotations" in response.url
