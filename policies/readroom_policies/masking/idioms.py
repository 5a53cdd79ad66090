"""Finds passwords by their position in a connection string, a header, a command or a call."""

from readroom_policies.masking.rules import RegexRule
from readroom_policies.masking.values import Grade

_QUOTED = r"""(?:"[^"\n]+"|'[^'\n]+')"""
_ARGUMENT = rf"""({_QUOTED}|[^\s"'`-][^\s"'`]*)"""
_OPTIONS = r"(?:[ \t](?:[^\n|;]|\\\n)*?)?[ \t]"  # Up to a later option of the same command.
_SIGN_IN = (
    r"(?:Basic_?|Digest_?|Proxy|Plain|Ntlm|\b)Auth(?:entication)?|log_?[io]n|sign_?in|authenticate"
    r"|Credentials?|AuthenticationToken|\.basic|(?:simple_)?bind(?:_s)?"
)
_CONNECT = r"getConnection|mysqli?(?:_p?connect)?|PDO|connect|Sequelize|create_(?:super)?user"
_EARLIER = rf"\s*(?:{_QUOTED}|[\w$.]+)\s*,"

RULES = (
    # A token as a URL's user, and connection strings
    RegexRule(r"\w://([\w-]{16,})(?::[\w-]*)?@\w", Grade.RANDOM),
    RegexRule(r"""\w:([^\s"'`:]+)@(?:tcp|unix)\("""),
    RegexRule(r"""(?:jdbc:oracle:\w+:|\bsqlplus (?:-\w+ )*)\w+/([^\s@]+)@"""),
    RegexRule(r"(?m)^[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[\w*.-]+:(\S+)$", Grade.MIXED),  # pgpass
    RegexRule(r"\b(?:machine[ \t]+\S+|default)\s+login[ \t]+\S+\s+password[ \t]+(\S+)"),  # netrc
    RegexRule(r"""(?i)\w; ?(?:password|pwd)=([^\s;"'`]+)"""),
    # In YAML: a short name right after a user's, and a value alone on the next line
    RegexRule(r"(?m)^[ -]*(?:user(?:name)?|uid|login): .+\n *(?:pass|pwd|pw): +([a-z]+)$"),
    RegexRule(r"(?m)^[ -]*(?:\w+_)?password: *\n +([a-z]+)$"),
    # Headers
    RegexRule(
        r"""(?i)authorization\W{1,8}(?:[a-z][\w-]{1,15} +)?([\w.~+/:-]{8,}=*)""",
        Grade.RANDOM,
    ),
    RegexRule(r"""(?i)authorization\W{1,8}(?:bearer|basic|token) +([\w.~+/-]+=*)""", Grade.MIXED),
    RegexRule(
        r"""\b(?:[Bb]earer|Basic|SSWS)(?: +["']?| ?["'] *[,+] *["'])([\w.~+/-]{12,}=*)""",
        Grade.RANDOM,
    ),
    RegexRule(r"(?i)(?:sess(?:ion)?_?(?:id)?|\bsid)=([\w%.:+/-]{16,}=*)", Grade.RANDOM),
    # Commands
    RegexRule(
        rf"""\b(?:curl|https?|xh){_OPTIONS}(?:-[a-zA-Z]*[uU]|-a|--(?:proxy-)?user|--auth)[ =]?"""
        r"""["']?[^\s:"']+:([^\s"'`]+)"""
    ),
    RegexRule(rf"\b(?:mysql|mariadb)[\w-]*{_OPTIONS}-p{_ARGUMENT}"),
    # Beside another option, a plain word after --password is no part of a sentence.
    RegexRule(r"(?m) --?\w[\w-]*[ =][^\s,-]\S* +--password +([a-z]+)(?:$| +[-\\])"),
    RegexRule(r" --password +([a-z]+) +--?\w"),
    RegexRule(rf"\bsshpass +-p ?{_ARGUMENT}"),
    RegexRule(
        rf"\b(?:(?:docker|podman|az|oc|cf|registry) login|mongo\w*){_OPTIONS}-p {_ARGUMENT}",
        Grade.MIXED,
    ),
    RegexRule(rf"\b(?:redis|valkey)-cli{_OPTIONS}-a {_ARGUMENT}"),
    RegexRule(rf"\b(?:sqlcmd|bcp|ipmitool|mosquitto_[ps]ub|zip|unzip){_OPTIONS}-P ?{_ARGUMENT}"),
    RegexRule(rf"\bldap(?:search|add|modify|delete|whoami){_OPTIONS}-w ?{_ARGUMENT}"),
    RegexRule(
        rf"\b(?:htpasswd -\w*b\w* \S+|rabbitmqctl (?:add_user|change_password)) \S+ {_ARGUMENT}"
    ),
    RegexRule(rf"-pass(?:in|out|word)? +pass:{_ARGUMENT}"),
    RegexRule(r"""\becho +["']?\w+:([^\s"']+)["']? *\| *(?:sudo )?chpasswd"""),
    RegexRule(
        rf"\becho +(?:-n )?{_ARGUMENT} *\|[^\n|]*(?:--password-stdin|sudo -S|passwd --stdin)"
    ),
    RegexRule(rf"\bConvertTo-SecureString +(?:-String +)?{_ARGUMENT}"),
    RegexRule(rf"""\b(?:smbclient|rpcclient){_OPTIONS}-U ?["']?[^\s%]+%([^\s"']+)"""),
    RegexRule(
        rf"\b(?:net user \S+|vault login|gh secret set \w+ (?:-b|--body)) {_ARGUMENT}", Grade.MIXED
    ),
    RegexRule(r"\b(?:(?:enable|username \S+) (?:secret|password) \d|snmp-server community) (\S+)"),
    # SQL
    RegexRule(rf"(?i)\bpassw(?:or)?d\W?\)\s*values\s*\((?:{_EARLIER})*\s*({_QUOTED})\)"),
    RegexRule(
        rf"(?i)\b(?:user|grant|role)\b[^;\n]*?\s+identified +(?:with +\w+ +)?"
        rf"by +(?:password +)?({_QUOTED})"
    ),
    RegexRule(r"(?i)\bidentified +by +([\w#$]+)(?: *;|\s+default\b)", Grade.MIXED),
    RegexRule(rf"(?i)\b(?:create|alter) +(?:user|role)\b[^;\n]*? password +E?({_QUOTED})"),
    # Calls that take a user and then a password
    RegexRule(
        rf"(?i)(?:{_SIGN_IN})(?: *[=:] *)?[(\[](?:{_EARLIER}){{1,2}}\s*({_QUOTED})", Grade.MIXED
    ),
    RegexRule(rf"(?:{_CONNECT})\((?:{_EARLIER}){{2}}\s*({_QUOTED})", Grade.MIXED),
    RegexRule(
        r"""(?i)(?:USERPWD|\bauth|btoa|b64encode)\W{1,6}b?["'][\w.@-]+:([^\s"']+)["']""",
        Grade.MIXED,
    ),
    RegexRule(
        rf"""(?i)\bvalue=({_QUOTED}) +(?:name|key)=["'][\w.:-]*(?:password|secret|api_?key)["']""",
        Grade.MIXED,
    ),
    RegexRule(
        rf"(?i)\bjwt\.(?:sign|verify|encode|decode)\((?:\{{[^{{}}]*\}},|{_EARLIER})\s*({_QUOTED})"
    ),
    RegexRule(rf"\b(?:createHmac\({_EARLIER}|hmac\.new\(|Fernet\(|HMAC\d+\()\s*b?({_QUOTED})"),
    RegexRule(rf"({_QUOTED})(?:\.equals\(| ===? )\w*[pP]assword\b", Grade.MIXED),
    RegexRule(
        rf"(?:SecretKeySpec\(|[sS]tore\.load\({_EARLIER})\s*({_QUOTED})\.(?:getBytes|toCharArray)"
    ),
    RegexRule(r"- value: (\S+)\n +name: \w*(?:PASSWORD|SECRET|TOKEN|API_KEY)\n", Grade.MIXED),
    # A sentence that gives the password first
    RegexRule(
        r"""(["'][^\s"']+["']|[\w!@#$%^&*]+) (?:is |as )?(?:the|my|our) (?:\w+ )?password""",
        Grade.MIXED,
    ),
    # The private parts of JSON Web Keys and of XML keys
    RegexRule(r'"(?:d|p|q|dp|dq|qi|k)" *: *"([\w-]{40,})"', Grade.RANDOM),
    RegexRule(r"<(?:D|P|Q|DP|DQ|InverseQ)>([\w+/]{40,}=*)<", Grade.RANDOM),
)
