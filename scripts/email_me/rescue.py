"""`email-me remote off` on bare Python. The way out must work even when the dependencies cannot be had."""

import argparse
import sys

from email_me.errors import explain
from email_me.model.session import Mode
from email_me.sessions import everything
from email_me.store import Store


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("email-me remote")
    parser.add_argument("mode", choices=["off"])
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--session", metavar="ID")
    which.add_argument("--all", action="store_true")
    options = parser.parse_args(arguments)
    try:
        with Store() as store:
            print(everything.switch(store, Mode.OFF, options.session, for_all=options.all))
    except Exception as error:
        sys.exit(explain(error))
