"""The declared and pinned versions exist on the systems that the README names, and have what we import."""

import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support.needs import ROOT

MAC = {"sys_platform": "darwin", "python_version": "3.12", "python_full_version": "3.12.0"}
DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
PINNED = (ROOT / "requirements.txt").read_text().splitlines()


def allows_on_a_mac(lines, package, version):
    own = [each for each in map(Requirement, lines) if each.name == package]
    return all(version in each.specifier for each in own if not each.marker or each.marker.evaluate(MAC))


@pytest.mark.parametrize("lines", [DECLARED, PINNED], ids=["declared", "pinned"])
def test_a_mac_gets_the_last_onnxruntime_with_wheels_for_intel_and_macos_13(lines):
    assert allows_on_a_mac(lines, "onnxruntime", "1.23.2")
    assert not allows_on_a_mac(lines, "onnxruntime", "1.24.1")


def test_no_huggingface_hub_is_allowed_that_lacks_remote_entry_not_found_error():
    assert not allows_on_a_mac(DECLARED, "huggingface-hub", "0.36.0")
    assert allows_on_a_mac(DECLARED, "huggingface-hub", "1.0.0")
