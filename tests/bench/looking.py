"""From the delivery of `/get` or `/tail` to its answer, against `/status`."""

import subprocess

from bench.measure import compare
from bench.replies import answer_seconds
from lab.machine import CHECKOUT, Phone
from letters.samples import PNG

ROUNDS = 7
LINE = b"2027-01-08 12:00:00 step 1200 loss=0.412 lr=3e-4\n"
CONTROLS = (
    "/get a.py",
    "/get a.png",
    "/get many",
    "/get absent.py",
    "/tail",
    "/tail 5kB.log",
    "/tail 5GB.log",
)


def run(bench):
    lab = bench.lab()
    phone, machine = Phone(lab), bench.machine(lab)
    session = machine.session().arm()
    _fill(session.folder)
    with open(session.folder / "5kB.log", "ab") as log:
        job = subprocess.Popen(
            ["sleep", "600"], stdout=log, env=machine.env | {"CLAUDE_CODE_SESSION_ID": session.id}
        )
    bench.callback(job.kill)
    session.stop("Waiting.")
    report = phone.receive("Waiting.")
    times = {control: [] for control in ("/status", *CONTROLS)}
    for _ in range(ROUNDS):
        for control, samples in times.items():
            samples.append(answer_seconds(phone, report, control))
    for control in CONTROLS:
        compare(f"{control}, against /status", times[control], times["/status"], 1.2)
    compare("/tail of 5 GB, against 5 kB", times["/tail 5GB.log"], times["/tail 5kB.log"], 1.1)


def _fill(folder):
    (folder / "a.py").write_bytes((CHECKOUT / "scripts/email_me/files.py").read_bytes() * 5)
    (folder / "a.png").write_bytes(PNG + bytes(100_000))
    (folder / "5kB.log").write_bytes(LINE * 100)
    with open(folder / "5GB.log", "wb") as log:
        log.seek(5 * 10**9)  # a hole, which takes no room on the disk
        log.write(LINE * 20_000)
    (folder / "many").mkdir()
    for number in range(50_000):
        (folder / "many" / f"step-{number}.pt").touch()
