import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

#: Nothing is fetched, so the build takes the setuptools that is installed.
OFFLINE = ["--quiet", "--no-index", "--no-build-isolation", "--no-cache-dir"]


def run(*words, **options):
    return subprocess.check_output(words, text=True, **options)


def test_pip_makes_a_wheel_from_a_git_url_and_installs_it(root, program, run_python, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(root / "python", source / "python", ignore=shutil.ignore_patterns("*.egg-info"))
    for name in "pyproject.toml", "LICENSE", "docs/python.md":
        (source / name).parent.mkdir(exist_ok=True)
        shutil.copy(root / name, source / name)
    # CMake leaves a folder of this name, which is also setuptools' own by default.
    (source / "build/lib/joulepod").mkdir(parents=True)
    (source / "build/lib/joulepod/spank_joulepod.so").touch()
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in ["init", "--quiet"], ["add", "."], ["commit", "--message=All"]:
        run(*git, *words)

    pip = [sys.executable, "-m", "pip", "--isolated"]
    run(*pip, "wheel", *OFFLINE, f"git+{source.as_uri()}")
    (wheel,) = Path().glob("*.whl")
    version = run(program, "--version").split()[1]
    assert wheel.name == f"joulepod-{version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    modules = {f"joulepod/{path.name}" for path in (root / "python/joulepod").glob("*.py")}
    assert packed == {*modules, "joulepod/py.typed"}

    run(*pip, "install", *OFFLINE, "--target=site", wheel)
    script = "print(joulepod.__file__, joulepod.when('1h', power='1kW').baseline.it_energy_kwh)"
    output, _ = run_python(script, PYTHONPATH=tmp_path / "site")
    assert output == f"{tmp_path}/site/joulepod/__init__.py 1.0\n"
