"""/get and /tail in a task's thread."""

from lab.machine import eventually, text_of
from listener.listening import UNTIL_GO, worktree_of


def test_get_shows_the_worktree_under_the_profile(claude, phone):
    claude.commit({"notes.txt": "tracked words", "data/people.csv": "hunter2"})
    (claude.agent.repo / "draft.txt").write_text("hunter2")
    report = claude.start(unreadable=["data"]).turn("look around", "Looked.")
    (worktree_of(report) / "link").symlink_to(claude.agent.repo / "draft.txt")
    for path, answer in {
        "notes.txt": "tracked words",
        "data/people.csv": "`unreadable` in your settings",
        "link": "outside the project",
        "../../task.json": "outside the project",
    }.items():
        phone.reply(report, f"/get {path}")
        assert "hunter2" not in text_of(phone.receive(answer))
    claude.api.script.append(claude.slow(f"echo epoch $((1+1)); touch begun; {UNTIL_GO}"))
    phone.reply(report, "train")
    eventually((worktree_of(report) / "begun").exists, 40)
    phone.reply(report, "/tail")
    assert "epoch 2" in text_of(phone.receive("running job"))
    (worktree_of(report) / "go").touch()
    claude.report()
