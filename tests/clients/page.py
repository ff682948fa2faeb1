"""Uses the web page in Chromium. Its argument is the sign-in link of a server with an empty folder."""

import shutil
import sys

from playwright.sync_api import expect, sync_playwright

MARKUP = "<img src=x onerror=alert(1)>"
SOURCE = """# Clerk
## Refund($amount:int)
### Steps
- $name = Ask "Whose is it?"
- **Pay.** Run `test $amount -lt 100`
  - Needs approval
- Wait 2 days
- Return "Paid $name"
"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"it scrolls sideways at {text!r}"


def write(page):
    page.get_by_role("link", name="New playbook").click()
    page.get_by_label("Source").fill(SOURCE + "- Nope()")
    sees(page, "Line 9: no playbook")
    press(page, "Save")
    expect(page.get_by_role("alert").filter(has_text="Nope")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Source")).to_have_value(SOURCE + "- Nope()")
    page.get_by_label("Source").fill(SOURCE)
    sees(page, "No problems.")
    expect(page.locator(".copy > div")).to_have_text(SOURCE.split("\n"))
    press(page, "Save")
    expect(page.locator(".chart path")).to_have_count(4)


def run(page):
    page.get_by_label("amount").fill("250")
    press(page, "Run now")
    page.get_by_label("Whose is it?").fill(MARKUP)
    press(page, "Answer")
    press(page, "Approve")
    sees(page, "It has failed")
    press(page, "Skip the step")
    sees(page, "in 2 days")
    press(page, "Skip the wait")
    sees(page, f"Paid {MARKUP}")
    with page.expect_download() as download:
        press(page, "Export")
    assert "Whose is it?" in download.value.path().read_text()


def tidy(page):
    page.get_by_role("link", name="Runs").click()
    sees(page, "manual")
    page.get_by_role("link", name="Handbook").click()
    page.get_by_label("Search").fill("refund")
    page.locator(".tile").click()
    for action in ["Archive", "Restore", "Enable", "Delete"]:
        press(page, action)
    sees(page, "There is no playbook to show")


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    address, token = sys.argv[1].split("#token=")
    for width in [1280, 360]:
        page, faults = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: dialog.accept())
        if width == 360:
            page.goto(address)
            page.get_by_label("Token").fill(token)
            press(page, "Sign in")
        else:
            page.goto(sys.argv[1])
        for part in [write, run, tidy]:
            part(page)
        assert not faults and token not in page.url, faults
