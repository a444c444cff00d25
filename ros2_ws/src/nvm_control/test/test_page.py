"""The live page's parts and its server, with no ROS."""

import base64
import gc
import http.client
import json
import socket
import sys
import time
from contextlib import closing, contextmanager
from tempfile import TemporaryFile
from types import SimpleNamespace as Message

import bag_forms
import numpy as np
import pytest
from browser import chromium, colourful, errors_of, picture_of, text_of, until, viewing
from hypothesis import given
from hypothesis import strategies as st
from programs import error_of
from standing_bags import DEPTH, LENS, START, floor, standing

from nvm_control.robot.joints import JOINT_NAMES
from nvm_control.robot.spec import A1
from nvm_control.view import access, round_parts
from nvm_control.view.cells import Cells
from nvm_control.view.scribe import Body, Scribe
from nvm_control.view.server import Answer, Site, address_of, listen, serving
from nvm_control.view.stores import ALWAYS, Archive, Newest
from nvm_perception.errors import InputError
from nvm_perception.geometry import compose, yaw_quat
from nvm_perception.mapping.patch import CELL, NONE, SIDE, Patch

HOSTILE = "</script><img src=x onerror=\"document.title='run'\">/*SCRIPT*/"
TOKEN = "a-token-of-twenty-one"
JSON = {"Content-Type": "application/json"}
LEGS = np.array(A1.stand_pose)
SOLES = 0.4 * np.cos(0.75) * np.cos(0.05) + A1.foot_radius  # m below the trunk, in that pose.


def unpacked(cells):
    rows = np.frombuffer(base64.b64decode(cells["rows"]), "<i2").reshape(-1, 4) * cells["unit"]
    return rows + np.array([*cells["origin"], 0])


def contents(store, at=0.0):
    return {name: json.loads(part.text()) for name, part in store.parts(at).items()}


def report(node, message="ok", **values):
    pairs = [Message(key=key, value=str(value)) for key, value in values.items()]
    status = Message(name=f"/lab/{node}", level=int(message != "ok"), message=message, values=pairs)
    return Message(status=[status])


def one_post():
    ground, (low, top) = np.zeros((SIDE, SIDE)), np.full((2, SIDE, SIDE), NONE)
    low[60, 50], top[60, 50] = 0.1, 0.5
    return Patch(complex(-2, -2), ground, low, top, *np.zeros((3, SIDE, SIDE), bool))


def tell(scribe, now, verdict=""):
    scribe.body(now, Body(now, np.array([0, 0, 0.3, 1, 0, 0, 0]), LEGS), verdict)
    scribe.depth(now, now, lambda: (floor() / 1000, LENS))
    scribe.near(now, now, one_post)
    scribe.say("mode", now, "walk")


@contextmanager
def served(token=""):
    site = Site(store := Newest(), token)
    site.store, site.presses = store, []
    site.press = lambda *press: site.presses.append(press) or Answer(True, "as asked")
    with listen("127.0.0.1", 0) as listener, serving(site, listener):
        site.port, site.address = listener.getsockname()[1], address_of(listener, token)
        yield site


def ask(site, path, body=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=30)) as connection:
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


@given(st.integers(0, 1000), st.floats(0.1, 1000))
def test_cells_reach_the_page_to_a_part_in_thirty_thousand(seed, reach):
    rows = np.random.default_rng(seed).uniform(0, reach, (20, 4)) + np.array([1e5, -1e5, 0, 0])
    packed = Cells(0.1, rows[:, :3], rows[:, 3], np.zeros((20, 3))).packed()
    np.testing.assert_allclose(unpacked(packed), rows, rtol=0, atol=max(reach, 1) / 30_000)


def test_maps_are_drawn_from_where_the_robot_was_when_they_were_made():
    scribe = Scribe(store := Newest())
    for stamp, height in ((1.0, 2.3), (1.5, 9.0)):
        scribe.body(stamp, Body(stamp, np.array([0, 0, height, 1, 0, 0, 0]), LEGS), "")
    scribe.depth(1.5, 1.0, lambda: (floor(height=0.33) / 1000, LENS))
    scribe.near(1.5, 1.0, one_post)
    depth, near = (unpacked(contents(store)[name]["cells"]) for name in ("depth", "near"))
    np.testing.assert_allclose(depth[:, 2], 2.0, atol=0.002)
    post = [60.5 * CELL - 2, 50.5 * CELL - 2, 2.3 - SOLES + 0.1, 0.4]
    np.testing.assert_allclose(near[-1], post, atol=0.002)


def test_the_near_map_does_not_rise_with_the_feet_that_swing():
    trotting = LEGS.reshape(4, 3).copy()
    trotting[[0, 3], 1:] = 1.1, -2.2
    body = Body(0, np.array([0, 0, 0.3, 1, 0, 0, 0]), trotting.ravel())
    assert body.floor(A1) == pytest.approx(0.3 - SOLES, abs=0.002)


@given(st.floats(-3, 3), st.floats(-3, 3))
def test_a_round_is_placed_so_that_the_robot_is_where_it_says_in_it(one, other):
    in_round, in_odom = (np.array([yaw, 5, 3 * yaw, *yaw_quat(yaw)]) for yaw in (one, other))
    placing = np.array(round_parts.placing_part(in_round, in_odom)["pose"])
    ahead = np.array([1.0, 0, 0, 1, 0, 0, 0])
    found, true = compose(placing, compose(in_round, ahead)), compose(in_odom, ahead)
    np.testing.assert_allclose(found[:3], true[:3], atol=0.005)


def test_diagnostics_give_the_health_the_latencies_and_the_warnings():
    scribe = Scribe(store := Newest())
    heat = {f"{joint}_celsius": 40 + (joint == "RL_calf_joint") for joint in JOINT_NAMES}
    scribe.diagnostics(0, report("go2_bridge", "old news"))
    scribe.diagnostics(9, report("depth_buffer", "no depth", age_ms="nan"))
    scribe.diagnostics(9, report("go2_bridge", battery_percent=55, **heat))
    scribe.diagnostics(9, report("policy", "blind\x1b", age_ms=6.4, rate_hz=50, guard="off"))
    scribe.diagnostics(10, report("policy", guard="off"))
    scribe.body(10, Body(10, np.array([0, 0, 0.3, 1, 0, 0, 0]), LEGS), "")
    assert {name: part.get("text") for name, part in contents(store).items()} == {
        "warning": "depth_buffer: no depth\npolicy: blind\\x1b",
        "battery": "55%",
        "motor": "41 °C, RL calf",
        "control": "6 ms, at 50 Hz",
        "guard": "off",
        "body": None,
    }


def test_a_part_that_cannot_be_made_says_why_and_spoils_no_other():
    scribe = Scribe(store := Newest())
    tell(scribe, 0)
    scribe.near(1, 0, lambda: Patch.from_rows(np.zeros((2, 2))))
    store.put("places", 0, lambda: round_parts.places_part(Message(data='[{"name": 1, "at": 2}]')))
    made = contents(store)
    assert "385 rows" in made["near"]["error"] and "places" in made["places"]["error"]
    assert len(made["body"]["links"]) == 17


def test_an_archive_gives_what_was_last_put_before_a_time():
    with TemporaryFile() as file:
        scribe = Scribe(store := Archive(file))
        for now, mode in ((1, "stand"), (2, "walk"), (3, "walk")):
            scribe.say("mode", now, mode)
        assert [contents(store, at).get("mode") for at in (0.5, 1.9, 2)] == [
            None,
            {"text": "stand"},
            {"text": "walk"},
        ]
        assert store.parts(7)["mode"].age == 4


def test_nothing_piles_up_over_a_long_walk():
    scribe, sizes = Scribe(store := Newest()), []
    for step in range(12_001):
        scribe.body(step, Body(step, np.array([step, 0, 0.3, 1, 0, 0, 0]), LEGS), "")
        scribe.near(step, step, one_post)
        scribe.diagnostics(step / 1e6, report(f"node_{step}", "trouble"))
        if step in (4000, 12_000):  # The trail is at its longest.
            gc.collect()
            sizes.append(sys.getallocatedblocks())
    assert sizes[1] - sizes[0] < 1000
    assert scribe.trail.points[0][0] == 0 and len(contents(store)["warning"]["text"]) < 200


def test_only_a_listener_on_loopback_goes_without_a_token(monkeypatch):
    monkeypatch.delenv("NVM_VIEW_TOKEN", raising=False)
    assert not any(map(access.token_for, ("127.0.0.1", "localhost", "::1")))
    tokens = {access.token_for(host) for host in ("0.0.0.0", "::", "", "robot", "localhost.lab")}
    assert len(tokens) == 5 and min(map(len, tokens)) >= 16
    monkeypatch.setenv("NVM_VIEW_TOKEN", "")
    with pytest.raises(InputError, match="16 to 200"):
        access.token_for("0.0.0.0")


@pytest.mark.parametrize("query", ["", "?token=", f"?token={TOKEN[:-1]}", "?token=%C3%A9%FF"])
def test_without_the_token_nothing_is_shown_or_pressed(query):
    with served(TOKEN) as site:
        for path, body in (("/", None), ("/news", None), ("/press", '{"button": "stop"}')):
            assert ask(site, path + query, body, **JSON)[0] == 403
            assert not site.presses
            assert ask(site, f"{path}?token={TOKEN}", body, Host="robot:80", **JSON)[0] == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://127.0.0.1:1", **JSON},
        {"Origin": "null", **JSON},
        {"Content-Type": "text/plain"},
        {"Host": "site.invalid", "Origin": "http://site.invalid", **JSON},
    ],
)
def test_another_site_s_press_is_refused(headers):
    with served() as site:
        assert ask(site, "/press", '{"button": "stop"}', **headers)[0] == 403
        assert not site.presses


def test_a_late_press_may_halt_the_robot_and_never_sends_it_off():
    with served() as site:
        clock = json.loads(ask(site, "/news")[1])["clock"]
        for button, seen in (("go", clock - 10), ("halt", clock - 10), ("go", clock + 1e6)):
            ask(site, "/press", json.dumps({"button": button, "clock": seen}), **JSON)
        for nonsense in ("[]", "{", '{"button": "go", "clock": []}', "[" * 4000):
            assert ask(site, "/press", nonsense, **JSON)[0] == 400
        assert site.presses == [("halt", "")]


def test_a_page_that_stops_reading_holds_up_nobody():
    with served() as site, socket.create_connection(("127.0.0.1", site.port)) as stuck:
        site.store.put("large", ALWAYS, lambda: {"text": "x" * 20_000_000})
        stuck.sendall(b"GET /news HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert stuck.recv(4) == b"HTTP"
        site.store.put("large", ALWAYS, lambda: {"text": "small"})
        part = json.loads(ask(site, "/news")[1])["parts"]["large"]
        assert part["content"] == {"text": "small"}
        assert "content" not in ask(site, f"/news?held={part['key']}")[1]
        assert ask(site, "/press", '{"button": "stop"}', **JSON)[0] == 200


def test_slips_on_the_command_line_are_named(tmp_path):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already in use" in error_of("view", tmp_path, "--port", port)
    assert "only for a running robot" in error_of("view", tmp_path, "--allow-go")


@pytest.fixture
def page():
    with chromium() as page:
        yield page


@pytest.mark.slow
def test_a_bag_s_page_follows_its_slider_and_its_findings(page, tmp_path):
    rows = [row for row in standing(5) if row[0] != DEPTH or not 1.5e9 < row[1] - START < 4e9]
    (tmp_path / "<b>bag").mkdir()
    bag = bag_forms.CONTAINERS["mcap"](tmp_path / "<b>bag/walk", rows)
    with viewing(bag) as (address, _):
        page.get(address)
        until(lambda: text_of(page, "#time") == "0.50 s" and colourful(picture_of(page)) > 0.03)
        assert "<b>bag" in text_of(page, "h1") and not text_of(page, "#banner")
        assert not page.find_element("id", "stop").is_displayed()
        before = colourful(picture_of(page))
        page.find_element("id", "slider").send_keys("\ue014" * 150)  # The right arrow.
        until(lambda: text_of(page, "#time") == "3.50 s")
        assert text_of(page, "#banner") == "Nothing new from depth for 2 s."
        until(lambda: colourful(picture_of(page)) < before / 3)  # Grey, and drawn after the text.
        page.find_element("css selector", "#marks [title*='depth']").click()
        until(lambda: text_of(page, "#time").startswith("1."))
        asked = page.execute_script(
            "return performance.getEntriesByType('resource').map(e => e.name)"
        )
        assert asked and all(name.startswith((address, "data:")) for name in asked)
        assert errors_of(page) == []


@pytest.mark.slow
def test_a_round_s_names_stay_text_and_a_lost_server_shows(page):
    with served() as site:
        scribe, store = Scribe(site.store), site.store
        scribe.introduce(A1, A1.mount)
        places = Message(data=json.dumps([{"name": HOSTILE, "at": [0.5, 0, 0]}]))
        store.put("places", ALWAYS, lambda: round_parts.places_part(places))
        store.put("buttons", ALWAYS, lambda: {"go": True})

        def go_on(seconds):
            tell(scribe, now := time.monotonic(), "stop:drop:ahead")
            scribe.placing(now, now, np.array([0, 0, 0.3, 1, 0, 0, 0]))
            scribe.diagnostics(now, report("policy", HOSTILE))
            time.sleep(seconds)

        page.get(site.address)
        until(lambda: "there is a drop" in text_of(page, "#labels"), go_on)
        assert all(HOSTILE in text_of(page, one) for one in ("#labels", "#place", "aside"))
        until(lambda: page.find_element("id", "go").click() or site.presses, go_on)
        assert site.presses[0] == ("go", HOSTILE) and page.title == "NVM"
        assert errors_of(page) == []
    until(lambda: "No answer from nvm view" in text_of(page, "#banner"))
    assert "stale" in page.find_element("css selector", "[data-part=mode]").get_attribute("class")
    assert "there is a drop" not in text_of(page, "#labels")
    page.find_element("id", "stop").click()
    until(lambda: "use the remote" in text_of(page, "#answer"))


@pytest.mark.slow
def test_a_page_of_another_origin_cannot_press_or_frame_ours(page):
    tries = """const [address, done] = arguments, body = '{"button": "stop"}';
    const headers = {"Content-Type": "application/json"};
    const frame = Object.assign(document.createElement("iframe"), {src: address});
    Promise.allSettled([
      fetch(address + "press", {method: "POST", body, mode: "no-cors"}),
      fetch(address + "press", {method: "POST", body, headers}),
      new Promise(loaded => document.body.append(Object.assign(frame, {onload: loaded}))),
    ]).then(results => done(results.map(result => result.status)));"""
    with served() as site, served() as other:
        page.get(f"{other.address}elsewhere")  # A page that no policy of ours restrains.
        assert page.execute_async_script(tries, site.address)[1] == "rejected"
        page.switch_to.frame(0)
        assert not page.find_elements("id", "stop") and not site.presses
        page.switch_to.default_content()
