import os
import re
import shutil
import socket
import subprocess
import sys
import tomllib
import urllib.error
import urllib.request
import zipfile
from pathlib import Path

import pytest

from mmviz.cli import main
from mmviz.course.lessons import TOUR, notebook_paths
from tools.browser import serving


@pytest.mark.parametrize("port", ["99999", "0", "-1", "http"])
def test_a_port_that_cannot_be_is_refused(port, capsys):
    with pytest.raises(SystemExit):
        main(["app", "--port", port])
    assert "from 1 to 65535" in capsys.readouterr().err


def test_a_preview_on_a_busy_port_offers_a_free_one(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as earlier:
        port = earlier.getsockname()[1]
        with pytest.raises(SystemExit, match=rf"port {port} cannot be used.*mmviz site .* --serve \d+$") as stopped:
            main(["site", str(tmp_path), "--serve", str(port)])
        offered = int(str(stopped.value).split()[-1])
        socket.create_server(("127.0.0.1", offered)).close()


def test_output_survives_a_narrow_encoding(tmp_path):
    line, narrow = [sys.executable, "-m", "mmviz", "init", tmp_path / "Łąka"], {"PYTHONIOENCODING": "cp1252"}
    assert b"ka (" in subprocess.run(line, env=os.environ | narrow, check=True, capture_output=True).stdout


def test_a_file_in_the_way_is_a_one_line_error(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(SystemExit, match=r"^mmviz: .*taken"):
        main(["init", str(tmp_path / "taken")])


def test_the_course_is_served_on_loopback_behind_a_token_whatever_the_configuration(tmp_path, monkeypatch):
    (tmp_path / "jupyter_server_config.py").write_text("c.ServerApp.ip = '127.0.0.2'\nc.IdentityProvider.token = ''")
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(tmp_path))
    with serving(cwd=tmp_path) as address:
        root, token = address.split("/lab/")[0], address.split("?")[1]
        assert root.startswith("http://127.0.0.1:") and TOUR in address
        assert urllib.request.urlopen(f"{root}/api/contents/{TOUR}?{token}").status == 200
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(f"{root}/api/contents/{TOUR}")


def test_the_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    script = "import mmviz, mmviz.cli; mmviz.explore(); mmviz.explorers.Tuning(); mmviz.cli.main(['init', 'c'])"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    line = [sys.executable, "-c", f"{script}; assert mmviz.__file__.startswith({str(tmp_path)!r})"]
    subprocess.run(line, cwd=tmp_path, env=environment, check=True)
    assert len(list((tmp_path / "c").iterdir())) == len(notebook_paths())


def test_the_library_works_without_the_course(tmp_path):
    course = shutil.ignore_patterns("lessons", "course", "explorers", "cli")
    shutil.copytree(Path(__file__).parents[2] / "mmviz", tmp_path / "mmviz", ignore=course)
    script = """
import importlib, pkgutil, mmviz as mv
assert mv.__file__.startswith(__import__("os").getcwd())
for module in pkgutil.walk_packages(mv.__path__, "mmviz."):
    module.name == "mmviz.__main__" or importlib.import_module(module.name)
[getattr(mv, name) for name in mv.__all__ if name != "explorers"]
mv.simulate(mv.LinearBandit([[1.0]], [1.0], 0.1), {"": mv.LinUCB(mv.CMM(0.1, 2, 0.1))}, 3, 2).summary()
mv.explore(), mv.explore([[1, 0], [0, 1], [1, 1]], [1, 0, 1], sigma=1, B=2)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_conda_asks_for_the_same_versions_as_pip():
    root = Path(__file__).parents[2]
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    listed = re.findall(r"^  - (\S+>=\S+)", (root / "environment.yml").read_text(), re.MULTILINE)
    assert listed == [f"python{project['requires-python']}", *project["dependencies"]]


def test_explorers_and_policies_need_only_numpy_for_their_numbers():
    script = """
import sys, mmviz as mv
assert "numpy" not in sys.modules
mv.simulate(mv.LinearBandit([[1.0]], [1.0], 0.1), {"": mv.LinUCB(mv.CMM(0.1, 2, 0.1))}, 3, 2)
assert "ipywidgets" not in sys.modules
for name in mv.explorers.__all__:
    getattr(mv.explorers, name)()
assert not {"cvxpy", "joblib", "pandas", "scipy", "sklearn"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
