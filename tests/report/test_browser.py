"""The page in real Chromium, with no network."""

import importlib.util
import shutil

import pytest

from pargym.report import episodes, write_report
from tests.report.runs import HOSTILE, Scripted, coding_run, make_run, mixed, repeat

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture(scope="module")
def tab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    tasks = ["registers:wheel-8", "warehouse:4x5"]
    if importlib.util.find_spec("torch"):
        tasks.append("tensors:outer")
    model = make_run(folder / "a", Scripted("model:small", mixed), *tasks, count=5)
    baseline = make_run(folder / "b", "baseline", *tasks, count=5)
    write_report([model, baseline], folder / "report.html")
    tab = browser.new_page(offline=True)
    tab.set_default_timeout(60_000)
    tab.complaints = []
    tab.on("pageerror", lambda error: tab.complaints.append(str(error)))
    tab.on("console", lambda message: tab.complaints.append(message.text))
    tab.on("request", lambda r: r.url.startswith("file:") or tab.complaints.append(r.url))
    tab.home = (folder / "report.html").as_uri()
    return tab


@pytest.fixture
def page(tab):
    tab.set_viewport_size({"width": 1280, "height": 900})
    tab.goto(tab.home + "#text=")
    yield tab
    complaints, tab.complaints = tab.complaints, []
    assert complaints == []


@pytest.fixture
def visit(page, tmp_path):
    def visit(*folders):
        write_report(folders, tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    return visit


def open_first(page, **filters):
    for name, value in filters.items():
        page.select_option(f"#filters [name={name}]", value)
    page.locator("#list button").first.click()
    return page.locator("#episode")


def test_filters_and_search_narrow_the_list(page):
    rows = page.locator("#list button")
    page.select_option("#filters [name=env]", "registers")
    expect(rows).to_have_count(10)
    page.select_option("#filters [name=run]", label="small")
    expect(rows).to_have_count(5)
    page.fill("#filters input", "LET ME THINK")
    expect(rows).to_have_count(1)
    expect(page.locator("#episode")).to_contain_text("cut off at the token limit")
    page.fill("#filters input", "nowhere to be found")
    expect(page.locator("#episode")).to_have_text("No episode matches.")


def test_a_kind_of_failure_leads_to_its_episodes(page):
    page.click("#outcomes a[href$='failure=conflict']")
    expect(page.locator("#list button")).to_have_count(1)
    expect(page.locator("#episode .registers-clashes")).to_be_visible()
    page.click("#episode summary")
    expect(page.locator("#episode details pre")).to_contain_text("register")


def test_every_episode_opens_and_replies_stay_text(page):
    open_first(page)
    for _ in range(page.locator("#list button").count()):
        page.keyboard.press("ArrowDown")
    expect(page.locator("#list button").last).to_have_attribute("aria-current", "true")
    episode = open_first(page, outcome="unparsable")
    expect(episode).to_contain_text("<script>window.hacked = 1</script>")
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]


def test_the_policy_stops_a_script_that_slips_into_a_drawing(page):
    with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        page.evaluate("""() => {
            const panel = document.getElementById('episode');
            panel.innerHTML = '<b onclick="window.hacked = 1"></b>';
            panel.firstChild.click();
        }""")
    assert page.evaluate("window.hacked") is None
    page.complaints.clear()


def test_the_replay_plays_pauses_seeks_and_stops_at_the_illegal_step(page):
    episode = open_first(page, env="warehouse", outcome="wrong")
    slider, play = episode.get_by_role("slider"), episode.locator(".warehouse-play")
    stopped = episode.locator(".warehouse-stopped")
    end = slider.get_attribute("max")
    slider.fill("0")
    expect(stopped).to_have_count(0)
    play.click()
    expect(slider).not_to_have_value("0")
    play.evaluate("button => button.textContent === 'Pause' && button.click()")
    paused_at = slider.input_value()
    page.wait_for_timeout(400)
    assert slider.input_value() == paused_at
    episode.get_by_role("combobox").select_option("1000")
    play.click()
    expect(stopped).to_have_count(1)
    expect(slider).to_have_value(end)
    expect(play).to_have_text("Play")
    slider.fill("0")
    episode.get_by_role("button", name="Go to the fault").click()
    expect(stopped).to_have_count(1)


def test_tensors_are_drawn(page):
    pytest.importorskip("torch")
    drawing = open_first(page, env="tensors", run="1").locator(".drawing")
    expect(drawing).to_contain_text("expected", ignore_case=True)


@pytest.mark.parametrize("width", [360, 800])
def test_a_narrow_screen_needs_no_sideways_scrolling(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    for env in ("registers", "warehouse"):
        open_first(page, env=env, outcome="wrong")
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_colours_follow_the_readers_scheme(page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    assert brightness("dark") < 50 < 200 < brightness("light")


def test_an_episode_has_an_address_and_back_returns_to_the_last_one(page):
    heading = page.locator("#episode > h3")
    page.select_option("#filters [name=env]", "warehouse")
    for row in (4, 8):
        page.locator("#list button").nth(row).click()
    expect(heading).to_contain_text("warehouse:4x5@4")
    link = page.url
    page.go_back()
    expect(heading).to_contain_text("warehouse:4x5@2")
    page.click("nav a[href='#scores']")
    page.reload()
    expect(heading).to_contain_text("warehouse:4x5@2")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#filters [name=env]")).to_have_value("warehouse")
    expect(page.locator("#list button")).to_have_count(10)
    page.goto("about:blank")
    page.goto(link)
    expect(heading).to_contain_text("warehouse:4x5@4")
    expect(heading).to_be_in_viewport()
    page.goto(page.home + "#episode=0-999&env=nowhere")
    expect(page.locator("#episode")).to_contain_text("--include 999")


def test_the_keyboard_reaches_an_episode_in_a_few_keys(page):
    page.goto(page.home)
    for key in ("Tab", "Enter", "Home", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("#episode > h3")).to_contain_text("registers:wheel-8@1")
    page.keyboard.press("Tab")
    expect(page.locator("#episode :focus")).to_have_count(1)


def test_a_large_run_keeps_its_worst_and_best_and_says_what_it_left_out(
    visit, tmp_path, monkeypatch
):
    monkeypatch.setattr(episodes, "MOST_EPISODES", 20)
    rewards = {n: {"reward": 0.65 if n < 21 else 0.85} for n in range(600)}
    rewards |= {300: {"reward": 0.25}, 400: {"reward": 0.99}}
    page = visit(repeat(make_run(tmp_path / "run", "baseline", "registers:path-8"), 600, rewards))
    for order, seed in ("worst", 300), ("best", 400):
        page.select_option("#filters [name=sort]", order)
        expect(page.locator("#episode > h3")).to_contain_text(f"path-8@{seed}")
    expect(page.locator(".bands b")).to_have_text(["1", "21", "577", "1"])
    page.locator(".bands a").nth(1).click()
    held = page.locator("#list button").count()
    expect(page.locator("#count")).to_have_text(f"{held} of 21 episodes on this page")


def test_long_names_can_be_told_apart_and_errors_are_grouped(visit, tmp_path):
    def fail(env, task, rollout):
        raise ConnectionError(f"status 500, request id req_{task.seed:032x}")

    names = [f"model:Qwen2.5-7B-Instruct-grpo-registers-checkpoint-{n}" for n in (1500, 3000)]
    runs = (
        make_run(tmp_path / n[-4:], Scripted(n, fail), "registers:path-8", count=15) for n in names
    )
    page = visit(*runs)
    for place in ("#scores", "#outcomes", "#list"):
        for run, step in enumerate(("1500", "3000")):
            label = page.locator(f"{place} .agent.run-{run}").first
            expect(label).to_contain_text(step)
            assert label.evaluate("label => label.scrollWidth <= label.clientWidth")
    expect(page.locator("#errors h4")).to_contain_text(["15 times, such as"] * 2)


def test_a_coding_agents_progress_is_plotted_and_its_versions_compared(visit, tmp_path):
    lines = [f"step_{n}()" for n in range(30)]
    hostile = HOSTILE[:-2]
    edits = [lines, [*lines[:9], "new()", *lines[9:20], *lines[21:]]]
    programs = [{"policy.py": "\n".join(each)} for each in edits]
    programs += [programs[1] | {"helper.py": hostile}, programs[0]]
    page = visit(coding_run(tmp_path / "run", programs, [0.25, 0.5, 1.0]))
    by_number, by_time = page.locator("#progress svg").all()
    for plot, second in (by_number, 1 / 2), (by_time, 3 / 8):
        centres = "all => all.map(dot => [dot.cx.baseVal.value, dot.cy.baseVal.value])"
        dots = plot.locator("circle").evaluate_all(centres)
        (left, low), (middle, half), (right, top) = dots
        assert (middle - left) / (right - left) == pytest.approx(second, abs=0.01)
        assert (half - top) / (low - top) == pytest.approx(2 / 3, abs=0.01)
        for name, height in ("par", top), ("baseline", half):
            line = plot.locator(f".{name} path").first
            assert line.evaluate("line => line.getBBox().y") == pytest.approx(height)
    by_time.locator("circle").first.click()
    expect(page.locator("#episode")).to_be_in_viewport()
    page.get_by_label("From version").select_option("start")
    expect(page.locator(".versions")).to_contain_text("These two are the same.")
    page.get_by_label("To version").select_option("submission 2")
    expect(page.locator(".difference ins")).to_have_text(["+ new()", f"+ {hostile}"])
    expect(page.locator(".difference del")).to_have_text(["- step_20()"])
    expect(page.locator(".difference")).not_to_contain_text("step_0()")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
