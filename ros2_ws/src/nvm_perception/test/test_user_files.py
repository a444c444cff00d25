import os
import resource
import signal
import subprocess
import sys
from dataclasses import dataclass

import pytest
from programs import error_of, run

from nvm_perception.errors import InputError
from nvm_perception.files.configs import strict, with_changes
from nvm_perception.files.runs import keep_copy, replacing
from nvm_perception.files.tables import markdown_table
from nvm_perception.files.user_files import read_json, read_yaml

_LAYERS = "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 10}]\n" for n in range(1, 10))


@pytest.mark.parametrize(
    "data",
    [
        b"a: 1\t\nb:\t[2,\t3]\t# note\n\t\n\t# more\n",
        b"\xef\xbb\xbfa: 1\r\nb: [2, 3]\r\n",
        "a: 1\nb: [2, 3]  # 30°".encode("utf-16"),
        "\xa0a:\xa01\n\xa0b: [2,\xa03]".encode(),
        b"a: &one 1\nb: [2, 3]\n<<: {a: *one}",
        b'{\n\t"a": 1,\n\t"b": [2, 3]\n}',
    ],
)
def test_yaml_is_read_as_people_save_it(tmp_path, data):
    (tmp_path / "c.yaml").write_bytes(data)
    assert read_yaml(tmp_path / "c.yaml") == {"a": 1, "b": [2, 3]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("a: 1\n# 30°".encode("cp1252"), "not UTF-8 text at line 2"),
        (b"a:\n\tb: 1", "line 2 is indented with a tab"),
        (f"a0: &a0 [1]\n{_LAYERS}".encode(), "aliases"),
        (b"a: &a [*a]", "aliases"),
        (b"a: 1\na: 2", "line 2.*duplicate"),
        (b"- " * 600, "not valid YAML"),
        (b"a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (b"#" * 100_001, "over 100 kB"),
    ],
    ids=range(8),
)
def test_other_yaml_is_refused_with_the_cause(tmp_path, data, cause):
    (tmp_path / "c.yaml").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_yaml(tmp_path / "c.yaml")


def test_json_in_another_encoding_is_told_so(tmp_path):
    (tmp_path / "c.json").write_bytes('"30°"'.encode("cp1252"))
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_json(tmp_path / "c.json", str, 1000)


@dataclass(frozen=True)
class Inner:
    size: int = 1


@strict
@dataclass(frozen=True)
class Outer:
    absent: Inner | None = None
    named: dict[str, Inner] | None = None


@pytest.mark.parametrize("changes", [{"absent": {"szie": 1}}, {"named": {"a": {"szie": 1}}}])
def test_a_mistyped_key_is_answered_with_the_valid_ones_at_any_depth(changes):
    with pytest.raises(InputError, match=r"szie \(valid: size\)"):
        with_changes(Outer(), changes, "c.yaml")


def test_a_command_expands_the_home_folder_and_spells_out_escape_codes(tmp_path):
    (tmp_path / "c.yaml").write_text('format: 1\nmount: {}\n"\\e[2J": 1')
    home = os.environ | {"HOME": str(tmp_path)}
    error = error_of("replay", "bag", "--calibration=~/c.yaml", env=home)
    assert "unknown key" in error and "\x1b" not in error
    assert str(InputError("a\x1b[2J\x9b\nb")) == "a\\x1b[2J\\x9b\nb"
    assert "\x1b" not in markdown_table(["\x1b[2J"], [])


def test_help_keeps_each_command_apart_from_its_summary():
    assert "  reconstruct  " in run("--help").stdout


def test_what_an_output_replaces_is_kept_under_a_free_name(tmp_path):
    for text in ("first", "second"):
        (tmp_path / "agent.json").write_text(text)
        keep_copy(tmp_path / "agent.json")
    assert [(tmp_path / f"agent.old-{n}.json").read_text() for n in (1, 2)] == ["first", "second"]
    assert [file.name for file in keep_copy(tmp_path, "agent.json").iterdir()] == ["agent.json"]
    assert keep_copy(tmp_path, "*.onnx") is keep_copy(tmp_path / "none") is None
    with pytest.raises(OSError), replacing(tmp_path / "agent.json"):
        raise OSError
    assert (tmp_path / "agent.json").read_text() == "second"
    assert not list(tmp_path.glob("*.partial"))


def test_a_copy_that_the_disk_cuts_off_leaves_nothing_that_looks_like_a_backup(tmp_path):
    (tmp_path / "policy.onnx").write_bytes(bytes(2000))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for path in (tmp_path, tmp_path / "policy.onnx"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            with pytest.raises(OSError, match="too large"):
                keep_copy(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.name for file in tmp_path.iterdir()] == ["policy.onnx"]


def test_a_run_whose_terminal_closes_still_saves(tmp_path):
    program = (
        "from nvm_perception.files.runs import stop_requests\n"
        "with stop_requests() as stop:\n"
        "    print(flush=True); any(stop.wait(0.1) for _ in range(200))\n"
        "    print('saving', flush=True); open('saved', 'w')"
    )
    ours, terminal = os.openpty()
    default = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)  # noqa: E731
    options = {"stdout": terminal, "cwd": tmp_path, "preexec_fn": default}
    with subprocess.Popen([sys.executable, "-c", program], **options) as process:
        os.read(ours, 1)
        process.send_signal(signal.SIGHUP)
        os.close(ours)
    os.close(terminal)
    assert (tmp_path / "saved").exists()


def test_a_kill_inside_a_compiled_function_is_a_plain_interrupt():
    pytest.importorskip("numba")
    program = """
import ctypes, time, numba, numpy
from nvm_perception.files.command_line import _interrupt, on_stop_signals
send = ctypes.CDLL(None)["raise"]
send.argtypes, send.restype = [ctypes.c_int], ctypes.c_int
killed = numba.njit(lambda: (numpy.zeros(1 + send(15)), numpy.zeros(2)))
on_stop_signals(_interrupt)
try:
    killed()
    for _ in range(200):
        time.sleep(0.05)
except KeyboardInterrupt:
    print("interrupted")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "interrupted\n"), done.stderr
