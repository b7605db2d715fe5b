"""email-me forget"""

import click

from email_me.errors import UserError
from email_me.store import Store


@click.command("forget")
@click.argument("numbers", nargs=-1, type=int, metavar="[NUMBER]...")
@click.option("--all", "everything", is_flag=True, help="Every one.")
def command(numbers: tuple[int, ...], everything: bool) -> None:
    """Forget a learnt signature, disclaimer or banner, by its number in `status`."""
    with Store() as store, store.transaction():
        chosen = [block for block in store.blocks.learnt() if everything or block.id in numbers]
        if not everything and (not numbers or len(chosen) < len(set(numbers))):
            raise UserError("Give the number of a learnt block, as `email-me status` shows it, or --all.")
        for block in chosen:
            store.blocks.forget(block)
    click.echo(f"Blocks forgotten: {len(chosen)}.")
