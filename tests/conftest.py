import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from clubs import METHODS, fitted
from hypothesis import settings

from crowdloom.cli.main import main

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _temporary_cache(tmp_path_factory):
    """The tests neither read nor fill the user's own cache of embeddings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROWDLOOM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Run the command in this process, inside an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("crowdloom.cli.main.prepare_process", lambda: None)

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["crowdloom", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(code=ended.value.code or 0, out=out, err=err)

    return command


@pytest.fixture
def write(tmp_path):
    def file(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return file


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("CROWDLOOM_DATA")
    if not folder:
        pytest.skip("set CROWDLOOM_DATA to the folder of real benchmark data")
    return Path(folder)


@pytest.fixture(scope="session")
def samples():
    folder = os.environ.get("CROWDLOOM_EXPORTS")
    if not folder:
        pytest.skip("set CROWDLOOM_EXPORTS to the folder of real exports")
    return Path(folder)


@pytest.fixture(params=METHODS)
def recommender(request):
    return fitted(request.param)
