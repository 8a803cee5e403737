import copy
import html
import json
import pickle
import re
import shutil
import subprocess
import time
import typing
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

import joulepod

START = "2024-07-07T02:00:00Z"
LOAD = {"power": "40kW", "site": "germany"}


@pytest.fixture
def job(root):
    return root / "examples/known-step-time.toml"


@pytest.fixture
def ledger(program, root, tmp_path):
    path = tmp_path / "site.sqlite"
    sacct = root / "tests/manual/sacct.txt"
    subprocess.run([program, "import", sacct, "--cluster=dgx-h100", "--ledger", path], check=True)
    return {"ledger": path, "site": "germany"}


def assert_has_declared_types(record):
    for name, hint in typing.get_type_hints(type(record)).items():
        if name.startswith("_"):
            continue
        value = getattr(record, name)
        if typing.get_origin(hint) is list:
            (hint,), values = typing.get_args(hint), value
        else:
            values = [value]
        for each in values:
            kinds = typing.get_args(hint) or (hint,)
            assert isinstance(each, (*kinds, int) if float in kinds else kinds), name
            if isinstance(each, joulepod.Record):
                assert_has_declared_types(each)


def test_a_plan_is_what_the_program_prints(program, job):
    plan = joulepod.plan(job, earliest=START, deadline=timedelta(days=30), site="germany")
    flags = ["--earliest", START, "--deadline", "30d", "--site", "germany", "--json"]
    printed = json.loads(subprocess.check_output([program, "plan", job, *flags]))
    assert plan.baseline == printed["baseline"]
    assert plan.keys() == printed.keys()
    assert plan.recommended.carbon_kg == printed["recommended"]["carbon_kg"] > 0


@pytest.mark.parametrize("name", ["llama3-70b", "inference-batch", "inference-service"])
def test_every_kind_of_plan_has_the_declared_types(root, name):
    plan = joulepod.plan(root / f"examples/{name}.toml")
    assert_has_declared_types(plan)
    assert repr(plan).startswith("<Plan, estimated: start=")


def test_answers_are_plain_objects(job):
    plan = joulepod.plan(job)
    assert json.loads(json.dumps(plan)) == plan
    for copied in pickle.loads(pickle.dumps(plan)), copy.deepcopy(plan):
        assert copied == plan
        assert copied.html == plan.html
    assert "carbon_kg" in dir(plan.recommended)
    with pytest.raises(AttributeError, match=r"Choice has no 'carbon'; it has .*carbon_kg"):
        _ = plan.recommended.carbon


def test_a_notebook_gets_the_page_in_a_frame_with_names_as_text(job):
    name = '"></iframe><script>alert(1)</script>'
    Path("job.toml").write_text(re.sub("(?m)^name = .*", f"name = '{name}'", job.read_text()))
    plan = joulepod.plan("job.toml", html="kept.html")
    assert plan.job.name == name
    frame = re.fullmatch(
        r'<iframe sandbox [^<>]*srcdoc="([^"<>]*)"[^<>]*></iframe>', plan._repr_html_()
    )
    assert html.unescape(frame[1]) == plan.html == Path("kept.html").read_text()
    assert "<svg" in plan.html
    assert "<script>" not in plan.html


def test_when_takes_python_values():
    earliest = datetime(2024, 7, 7, 4, tzinfo=timezone(timedelta(hours=2)))
    answer = joulepod.when(
        timedelta(hours=6), earliest=earliest, max_wait=0, pue=1.5, deadline=None, **LOAD
    )
    assert_has_declared_types(answer)
    assert answer.recommended.start == START
    assert answer.recommended.facility_energy_kwh == pytest.approx(6 * 40 * 1.5)


def test_a_time_with_no_zone_is_local(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        answer = joulepod.when("1h", earliest=datetime(2024, 7, 7, 11), **LOAD)
    time.tzset()
    assert answer.earliest == START


def test_jobs_and_their_report_agree(ledger):
    jobs = joulepod.jobs(**ledger)
    report = joulepod.report(by="account", **ledger)
    for record in report, *jobs:
        assert_has_declared_types(record)
    assert len(jobs) == report.total.jobs > 1
    assert sum(job.it_energy_kwh for job in jobs) == pytest.approx(report.total.it_energy_kwh)
    assert {row.name for row in report.groups} == {job.account for job in jobs}
    assert "<svg" in html.unescape(report._repr_html_())
    (named,) = joulepod.jobs(int(jobs[1].job_id), **ledger)
    assert (named.job_id, named.carbon_kg) == (jobs[1].job_id, jobs[1].carbon_kg)
    assert joulepod.jobs(limit=1, local=True, **ledger) == jobs[:1]
    assert joulepod.jobs(user="nobody-at-all", **ledger) == []


def test_jobs_goes_on_past_the_programs_page(program, ledger, stand_in):
    whole = joulepod.jobs(**ledger)
    stand_in(f"exec '{program}' \"$@\" --limit=1")
    assert joulepod.jobs(**ledger) == whole
    assert joulepod.jobs(offset=1, **ledger) == whole[1:]


@pytest.mark.parametrize("name", ["--help", "-x.toml", "a b; touch hit $(touch hit).toml", "plan"])
def test_a_files_name_is_only_a_name(job, name):
    shutil.copy(job, name)
    assert joulepod.plan(name).recommended.gpus > 0
    assert not Path("hit").exists()


def test_a_value_is_never_a_flag(ledger):
    assert joulepod.jobs(user="--csv", **ledger) == []
    with pytest.raises(joulepod.Error, match='no job "--csv"'):
        joulepod.jobs("--csv", **ledger)
    with pytest.raises(joulepod.InputError, match="is no keyword"):
        joulepod.jobs(**{"user=x --csv": "y"}, **ledger)
    for value in "", [], "a\0b":
        with pytest.raises(joulepod.InputError, match="user is empty or has a NUL"):
            joulepod.jobs(user=value, **ledger)


def test_errors_carry_the_programs_message(job):
    with pytest.raises(ValueError, match=r"^missing\.toml: cannot open it"):
        joulepod.plan("missing.toml")
    with pytest.raises(joulepod.InputError, match='did you mean "--deadline"'):
        joulepod.plan(job, dedline="3d")
    with pytest.raises(joulepod.InputError, match="no plan finishes by"):
        joulepod.plan(job, deadline="1min")
    with pytest.raises(joulepod.InputError, match="printed no JSON"):
        joulepod.jobs(help=True)


def test_warnings_are_logged(caplog):
    joulepod.when("1h", earliest="2024-07-07 02:00", **LOAD)
    (message,) = caplog.messages
    assert re.match("joulepod: .*UTC", message)


def test_a_missing_or_dying_program_is_named(monkeypatch, stand_in):
    monkeypatch.setenv("JOULEPOD_PROGRAM", "/no/joulepod")
    with pytest.raises(joulepod.Error, match=r"'/no/joulepod'.*\$JOULEPOD_PROGRAM"):
        joulepod.report()
    stand_in("kill -9 $$")
    with pytest.raises(joulepod.Error, match="killed by signal 9"):
        joulepod.report()
