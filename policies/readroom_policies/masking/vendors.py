"""Finds vendors' tokens by their format, whatever name they are assigned to."""

import re

from readroom_policies.masking.rules import CharRange, ContextRule, RegexRule, ScannedText, matched
from readroom_policies.masking.values import Grade, is_placeholder, oddness

# RE2 expressions. At least 16 more characters must follow.
_PREFIXES = (
    # Code hosts, build services and package registries
    r"gh[pousr]_ github_pat_ gl(?:pat|dt|rt|ptt|cbt|ft|oas|soat|imt|agent|ffct)- GR1348941 ATATT "
    r"ATCTT ATBB BBDC- npm_ pypi- rubygems_ CLOJARS_ dckr_(?:pat|oat)_ AKCp cmVmdGtu CCIPAT_ "
    r"bk(?:ua|ct)_ sq[apu]_ sgp_ pul- tfp_ "
    # Clouds and hosting
    r"AIza ya29\. GOCSPX- 1//0 do[opr]_v1_ hv[sbr]\. dp\.(?:pt|st|sa|ct)\. fo1_ fm[12][ar]?_ nfp_ "
    r"HRKU- rnd_ sbp_ sb_secret_ pscale_(?:tkn|pw|oauth)_ tskey- AVNS_ npg_ dapi ops_ey ABSK "
    r"AGE-SECRET-KEY- FwoGZXIvYXdz IQoJb3JpZ2lu "
    # Models
    r"sk- hf_ gsk_ r8_ pplx- xai- nvapi- pcsk_ lsv2_(?:pt|sk)_ tvly- "
    # Payments and shops
    r"[sr]k_(?:live|test|prod)_ whsec_ sq0(?:atp|csp)- EAAA shp(?:at|ca|pa|ss)_ FLWSECK[_-] "
    r"access_token\$production\$ shippo_(?:live|test)_ EZ[AT]K "
    # Messages, monitoring and work tools
    r"xox[abeoprs][-.] xapp- SG\. xkeysib- xsmtpsib- NR(?:AK|AA|II|IQ|RA)- gl(?:c|sa)_ eyJrIjoi "
    r"sntry[su]_ dt0[cs]\d\d\. PMAK- lin_api_ ntn_ figd_ pat-(?:na|eu)\d- CFPAT- sl\.[ABu] phx_ "
    r"sk\.eyJ"
)

_EXACT = (
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",  # AWS
    r"LTAI[A-Za-z0-9]{12,20}",  # Alibaba
    r"AKID[A-Za-z0-9]{32}",  # Tencent
    r"(?:SK|key-)[0-9a-f]{32}",  # Twilio, Mailgun
    r"[0-9a-f]{32}-us\d\d?",  # Mailchimp
    r"\d{8,10}:AA[\w-]{32,34}",  # Telegram
    r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}",  # Discord
    r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",  # Airtable
    r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",  # Terraform Cloud
    r"[\w.~-]{3}\dQ~[\w.~-]{31,34}",  # Microsoft Entra
    r"oy2[a-z0-9]{43}",  # NuGet
    r"EAA[A-Za-z0-9]{60,}",  # Meta
    r"A{21}[A-Za-z0-9]{5,}%[A-Za-z0-9%]{40,}",  # X
    r"AAAA[\w-]{7}:APA91b[\w-]+",  # Firebase
    r"eyJ[\w-]{8,}\.[\w-]*\.[\w.-]{16,}",  # JSON Web Token
    r"LS0tLS1CRUdJTi(?:BSU0EgUFJJVkFURS|BQUklWQVRFIEtFWS|BFQyBQUklWQVRF|BPUEVOU1NIIFBSSVZ)[\w+/]+",
)

# Most other vendors follow one format: a short name, "_" or "-", and a long random run.
_NAME_BEFORE = r"(?<![\w+/.-])([A-Za-z][a-z0-9]{1,11}|[A-Z]{2,8})(?:[_-][a-z0-9]{1,10}){0,2}[_-]$"
_REST = re.compile(r"[\w-]*")
_NOT_VENDORS = r"(?i)sha\d*|md5|h1|id|pk|pub|pi|price|cs|evt|req|call|toolu|chatcmpl|msg|org|file"


def _prefixed_token(scanned: ScannedText, hit: CharRange) -> list[CharRange]:
    start, end = hit
    token = scanned.text[start:end].rstrip(".")
    inside_a_blob = re.search(r"[A-Za-z0-9+/]{12}[+/-]$", scanned.line_before(start))
    longest_run = max(re.findall(r"[A-Za-z0-9]+", token[2:]), key=len, default="")
    random = re.fullmatch(r"[0-9a-f]{20,}", longest_run) or oddness(token[-40:]) > 0.22
    is_identifier = token in (token.lower(), token.upper()) and len(longest_run) < 16
    if is_placeholder(token) or is_identifier or inside_a_blob or len(longest_run) < 5:
        return []
    return [(start, start + len(token))] if random and len(set(token)) > 10 else []


def _generic_token(scanned: ScannedText, hit: CharRange) -> list[CharRange]:
    start, end = hit
    body = scanned.text[start:end]
    mixed = body not in (body.lower(), body.upper())
    if not mixed or oddness(body) < 0.45 or is_placeholder(body):
        return []
    name = re.search(_NAME_BEFORE, scanned.line_before(start)[-40:])
    goes_on = re.match(r"[+/(]|\.[a-z]", scanned.text[end : end + 2])
    if not name or goes_on or re.fullmatch(_NOT_VENDORS, name[1]):
        return []
    return [(start - len(name[0]), end + len(matched(_REST, scanned.text, end)))]


RULES = (
    ContextRule(rf"\b((?:{'|'.join(_PREFIXES.split())})[\w.$+/-]{{16,}}=*)", _prefixed_token),
    RegexRule(rf"(?:\b|bot)({'|'.join(_EXACT)})(?:\b|-)"),
    ContextRule(r"[_-]([A-Za-z0-9]{28,})", _generic_token),
    RegexRule(r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:\w+/)+(\w{16,})"),
    RegexRule(r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{20,})"),
    RegexRule(r"office\.com/webhook\w*/[\w@-]+/IncomingWebhook/([\w/-]{20,})"),
    RegexRule(r"hooks\.zapier\.com/hooks/catch/\d+/(\w+)"),
    RegexRule(r"[?&;](?:sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/=-]{20,})", Grade.RANDOM),
    RegexRule(r"\$(?:2[abxy]\$\d\d|[156y]|apr1|argon2(?:id|i|d)|scrypt)\$([\w$=,./+]{24,})"),
    RegexRule(r"\bpbkdf2_sha\d+\$\d+\$([\w$=./+]{24,})"),
)
