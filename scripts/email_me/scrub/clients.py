"""Where programs take a password on their command line."""

from email_me.scrub.names import Name

_PASSWORD, _MAYBE_PASSWORD = Name(password=True, sure=True), Name(password=True, sure=False)

# An argument that may stand inside a longer quoted command.
_ARGUMENT = r"""(?P<quote>["'])?(?P<value>(?(quote)[^\n]{1,500}?(?=(?P=quote))|\S{0,500}[^\s"';)`]))"""
_OPTIONS = r"(?:[^\n|;&]|(?<=\\)\n){0,200}?(?<= )"
_USER = r"""["']?[\w.@\\/$-]{1,100}"""
_ORACLE = ("sqlplus", "sqlldr", "expdp", "impdp", "rman")

# Each has its programs, and what stands between one of them and the password.
_OPTION_OF = [
    (("mysql", "mariadb"), rf"[\w-]{{0,6}} {_OPTIONS}-p"),
    (("sshpass",), " -p ?"),
    (("docker login", "podman login", "registry login", "az login", "oc login"), rf" {_OPTIONS}-p "),
    (("cf login", "skopeo login", "oras login", "twine upload", "cqlsh"), rf" {_OPTIONS}-p "),
    (("mongo",), rf"(?:sh|dump|restore|import|export)? {_OPTIONS}-p "),
    (("cypher-shell", "rabbitmqadmin", "beeline"), rf" {_OPTIONS}-p "),
    (("redis-cli", "valkey-cli"), rf" {_OPTIONS}-a "),
    (("sqlcmd", "bcp", "isql", "mosquitto_pub", "mosquitto_sub", "ipmitool"), rf" {_OPTIONS}-P ?"),
    (("unzip", "zip"), rf" {_OPTIONS}-P "),
    (("7z", "7za", "rar", "unrar"), rf" [aetx] {_OPTIONS}-p"),
    (("ldap",), rf"(?:search|add|modify|delete|whoami|passwd) {_OPTIONS}-w "),
    (("smbclient", "rpcclient"), rf" {_OPTIONS}(?:-U ?|--user=){_USER}%"),
    (("lftp",), rf" {_OPTIONS}-u {_USER},"),
    (("http", "https", "xh"), rf" {_OPTIONS}(?:-a|--auth)[ =]{_USER}:"),
    (("xfreerdp",), rf" {_OPTIONS}/p:"),
    (("rabbitmqctl",), r" (?:add_user|change_password|authenticate_user) \S{1,100}+ "),
    (("mysqladmin",), rf" {_OPTIONS}password "),
    (("ssh-keygen",), rf" {_OPTIONS}-[NP] (?![\"']{{2}})"),
    (("mc alias set",), r" \S{1,100}+ http\S{1,200}+ \S{1,100}+ "),
    (("secret set",), rf" {_OPTIONS}(?:--body|-b)[ =]"),
    (("secret put", "secret set", "secret create"), rf" {_OPTIONS}<<< ?"),
    (("secretsmanager",), rf" {_OPTIONS}--secret-string[ =](?!file:)"),
]


def _after(program: str, between: str) -> str:
    """The program comes first, as a pattern that starts with plain text is searched for far faster."""
    return rf"{program}(?<!\w{program}){between}"


RULES: list[tuple[tuple[str, ...], str, Name | None]] = [
    *(
        ((program,), _after(program, between + _ARGUMENT), _PASSWORD)
        for programs, between in _OPTION_OF
        for program in programs
    ),
    *(
        (
            (program,),
            _after(
                program,
                r""" (?:-\w{1,10} |target |userid=){0,4}["']?[A-Za-z][\w$#]{0,30}/\\?"?"""
                r"""(?P<value>(?<=")[^\s"\\]{1,100}|[^\s/@"'`]{1,100}+(?!/))""",
            ),
            _PASSWORD,
        )
        for program in _ORACLE
    ),
    (("vault login",), rf"vault login {_ARGUMENT}", _MAYBE_PASSWORD),
    (("net user",), rf"net user \S{{1,100}}+ {_ARGUMENT}", _MAYBE_PASSWORD),
    (("jdbc:oracle:",), r"jdbc:oracle:\w{1,10}:\w{1,30}/(?P<value>[^\s@]{1,100}+)@", _PASSWORD),
    (
        ("curl ",),
        r"\s(?:-u|--user|--proxy-user)[ =]?[\"']?[\w.@-]{1,100}:(?![0-9]{1,5}\s)"
        r"(?P<value>\S{0,500}[^\s\"';)`])",
        _PASSWORD,
    ),
    (("pass:",), rf"-pass(?:in|out|word)? pass:{_ARGUMENT}", _PASSWORD),
    (
        ("-stdin", "sudo -s", "--with-token", "secret set", "secret put", "secret create", "secrets create"),
        rf"""(?:echo (?:-n )?|printf (?:["']?%s["']? )?){_ARGUMENT}["']? ?\|{_OPTIONS}"""
        r"(?:--password-stdin|sudo -S|passwd --stdin|--with-token|secrets? (?:set|put|create))",
        _PASSWORD,
    ),
    (
        ("chpasswd",),
        r"""echo ["']?[\w.-]{1,40}:(?P<value>\S{1,200}?)["']? ?\| ?(?:sudo )?chpasswd""",
        _PASSWORD,
    ),
    (("-asplaintext",), rf"(?i:ConvertTo-SecureString (?:-String )?){_ARGUMENT}", _PASSWORD),
    (
        ("htpasswd ",),
        rf"htpasswd -\w{{0,4}}b\w{{0,4}} (?:[\w./-]{{1,200}}+ ){{1,2}}{_ARGUMENT}[\"']?(?m:$)",
        _MAYBE_PASSWORD,
    ),
]
