"""hack/circles, which keeps files from depending on each other."""

import subprocess

import pytest
from checkout import ROOT


def header(folder, name, needed):
    path = folder / f"{name}.h"
    path.write_text(f'#include "{folder.name}/{needed}.h"\n')
    return path


def object_file(folder, name, needed):
    path = folder / f"{name}.o"
    source = f"void {needed}(void); void {name}(void) {{ {needed}(); }}"
    subprocess.run(["cc", "-xc", "-c", "-o", path, "-"], input=source, text=True, check=True)
    return path


@pytest.mark.parametrize("make", [header, object_file])
@pytest.mark.parametrize(("last", "status"), [("other", 0), ("first", 1)])
def test_a_circle_fails_and_a_chain_passes(tmp_path, make, last, status):
    links = [("first", "second"), ("second", "third"), ("third", last)]
    files = [make(tmp_path, *link) for link in links]
    result = subprocess.run([ROOT / "hack/circles", *files], capture_output=True, text=True)
    assert (result.returncode, "second" in result.stderr) == (status, bool(status))
