#!/usr/bin/python3
"""Uses the pages of `cdsl report` in Chromium, as a person would.

Debian packages: chromium chromium-driver python3-selenium
"""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from selenium.webdriver import Chrome, ChromeOptions, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

CDSL = os.environ.get("CDSL", str(Path(__file__).resolve().parents[1] / "target/debug/cdsl"))
AES = "std::aes --entry encrypt128 key=random:16 block=random:16"
PAGES = {
    "aes": f"{AES} --set files.drf.registers=4",
    "wide": f"{AES} --set clusters=8 --set slots=2",
    "loop": "std::sha1 --entry hash msg=random:200 --target rv32",
}


class Report(unittest.TestCase):
    folder: tempfile.TemporaryDirectory[str]
    browser: Chrome

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(cls.folder.cleanup)
        for name, line in PAGES.items():
            command = [CDSL, "report", *line.split(), "-o", f"{cls.folder.name}/{name}.html"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        options = ChromeOptions()
        for flag in ["--headless=new", "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            # Chromium does not start as root otherwise.
            options.add_argument("--no-sandbox")
        cls.browser = Chrome(options=options, service=Service("/usr/bin/chromedriver"))
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self) -> None:
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"], [])

    def open(self, name: str, width: int = 1400) -> None:
        self.browser.get("about:blank")
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.get(f"file://{self.folder.name}/{name}.html")

    def find(self, selector: str) -> WebElement:
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def count(self, selector: str) -> int:
        return len(self.browser.find_elements(By.CSS_SELECTOR, selector))

    def press(self, *keys: str) -> WebElement:
        ActionChains(self.browser).send_keys(*keys).perform()
        return self.browser.switch_to.active_element

    def address(self) -> str:
        return str(self.browser.execute_script("return location.hash"))

    def overflow(self, selector: str) -> int:
        return int(self.browser.execute_script("return arguments[0].scrollWidth - arguments[0].clientWidth", self.find(selector)))

    def test_the_peak_of_the_registers_leads_to_its_bundle_and_lines(self) -> None:
        self.open("aes")
        summit = self.find(".summit")
        bundle = str(summit.get_attribute("title")).rsplit(" ", 1)[1]
        summit.click()
        self.assertRegex(self.find("#detail").text, rf"(?s)^Bundle {bundle}, .*drf: [\d ]*4.*Its lines: std::aes:")
        self.assertTrue(self.count(".step.lit") and self.count(".line.lit"))

    def test_each_loop_lights_its_instructions(self) -> None:
        for page in ["aes", "loop"]:
            self.open(page)
            links = self.browser.find_elements(By.CSS_SELECTOR, "a[href^='#loop=']")
            self.assertGreater(len(links), 1)
            for link in links:
                link.click()
                self.assertRegex(self.find("#detail").text, r"^the loop at std::\w+:\d+\s*[1-9][\d,]* instruction")
                self.assertGreater(self.count(".step.lit"), 0)

    def test_next_and_previous_follow_the_critical_path(self) -> None:
        self.open("aes")
        visited = []
        for _ in range(30):
            self.find("#next").click()
            self.assertEqual(self.count(".step.critical.chosen"), 1)
            visited.append(self.address())
        self.assertEqual(len(set(visited)), 30)
        self.find("#previous").click()
        self.assertEqual(self.address(), visited[-2])

    def test_the_keyboard_alone_reaches_instructions_and_lines(self) -> None:
        self.open("aes")
        first = next(it for it in (self.press(Keys.TAB) for _ in range(40)) if it.get_attribute("data-step"))
        step = self.press(Keys.DOWN, Keys.RIGHT, Keys.ENTER).get_attribute("data-step")
        self.assertNotEqual(step, first.get_attribute("data-step"))
        self.assertEqual(self.address(), f"#step={step}")
        line = next(it for it in (self.press(Keys.TAB) for _ in range(3)) if it.get_attribute("data-name"))
        other = self.press(Keys.HOME, Keys.DOWN, Keys.ENTER)
        self.assertEqual(self.address(), f"#line={other.get_attribute('id')}")
        self.assertEqual(line.get_attribute("role"), "button")
        self.press(Keys.ESCAPE)
        self.assertEqual(self.address(), "")

    def test_back_and_reload_keep_the_selection(self) -> None:
        self.open("aes")
        self.find("a[href^='#loop=']").click()
        chosen = self.find("#detail").text
        self.find(".summit").click()
        self.assertNotEqual(self.find("#detail").text, chosen)
        for move in [self.browser.back, self.browser.refresh]:
            move()
            self.assertEqual(self.find("#detail").text, chosen)

    def test_only_the_schedule_scrolls_sideways(self) -> None:
        for page, width in [("aes", 360), ("loop", 360), ("aes", 800), ("wide", 360), ("wide", 1400)]:
            self.open(page, width)
            self.assertEqual(self.overflow("html"), 0, (page, width))
            self.assertGreater(self.find("#source").size["width"], 250, (page, width))
        self.assertGreater(self.overflow("#grid"), 0)
        self.browser.execute_script("arguments[0].scrollLeft = 1e6", self.find("#grid"))
        grid, last = self.find("#grid").rect, self.find("#heading span:last-child").rect
        self.assertLessEqual(last["x"] + last["width"], grid["x"] + grid["width"] + 1)


if __name__ == "__main__":
    unittest.main()
