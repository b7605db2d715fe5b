"""What any mail can add about the owner's replies: what they did, or what was unclear in one."""

from email_me.letters.characters import one_line
from email_me.letters.page import Block, Page
from email_me.model.reasons import Again
from email_me.model.request import AS_SHOWN

MAX_RESULT = 300


def add(page: Page) -> None:
    """What needs the owner's eye goes above the mail's own blocks, and results go under them."""
    data, above = page.data, []
    if again := data.get("again"):
        page.headline = page.tell(again)
        if again == Again.BLOCK_DIFFERS.code and page.approval:
            page.approval = page.link(page.approval.label, AS_SHOWN)._replace(primary=True)
    for name, label in (
        ("block", "label_block"),
        ("kept", "label_kept"),
        ("not_passed_on", "label_not_passed_on"),
    ):
        above += [Block("quote", data[name], page.say(label))] if data.get(name) else []
    if above and again and page.blocks and not page.blocks[0].label:  # or it would read as part of them
        page.blocks[0] = page.blocks[0]._replace(label=page.say("label_request"))
    results = [
        Block("item", one_line(page.tell(each["result"], each), MAX_RESULT), page.say("label_results"))
        for each in data.get("results") or []
    ]
    notes = [Block("aside", page.say(note)) for note in data.get("notes") or []]
    notes += (
        [Block("code", data["at_the_desk"], page.say("label_at_the_desk"))] if data.get("at_the_desk") else []
    )
    page.blocks = [*above, *page.blocks, *results, *notes]
