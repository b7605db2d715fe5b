"""The entry point. Hooks and the bridge start often or stay long, so each imports only its own part."""

import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"]:
        from email_me import hook

        hook.main(arguments[1:])
    elif arguments == ["serve"]:
        from email_me.bridge import election

        election.main()
    elif arguments[:2] == ["serve", "--service"]:
        from email_me.bridge import service

        service.main(*arguments[2:])
    elif sys.flags.no_site:
        from email_me import rescue

        rescue.main(arguments[1:])
    else:
        from email_me import cli

        cli.main()


if __name__ == "__main__":
    # Run by path under `python -I`, which puts neither this folder nor the user's on the path.
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    main()
