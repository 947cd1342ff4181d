"""E-mail addresses, URLs, and the addresses of machines and of points on a map."""

import ipaddress
from collections.abc import Iterator

from seqloom.redact.detect.patterns.common import MARKUP, Before, scan
from seqloom.redact.folding import LATIN
from seqloom.redact.kinds import FORM, GUESS, Finding

_LABEL = rf"[{LATIN}\d_-]{{1,63}}"
_PATH = rf"[!#-&(-;=?-~{LATIN}]"
_MAIL_DOMAIN = scan(
    rf"""(?: @ | [(\[](?i:at)[)\]] ) [ ]? {_LABEL} (?: \. {_LABEL} ){{0,8}} (?: \.
         | [ ]?[(\[](?i:dot)[)\]][ ]? ) [A-Za-z]{{2,24}}"""
)
_MAILBOX = Before(rf"[{LATIN}\d_] [{LATIN}\d._%+'-]{{0,128}} [ ]?")
_DOT = r"(?: [ ]dot[ ] | [.點点] )"
_JOINED = rf"(?: {_DOT} | [ ] (?: underscore | dash | hyphen ) [ ] | 底[線线] | 下划线 )"
_SAID = r"""(?: \w{1,40} (?: [ ] (?: \d{1,4} | \w | one | two | three | four | five | six | seven | eight
        | nine ) \b ){0,12} )"""
_SPOKEN_MAIL = scan(
    rf"""(?i: \b {_SAID} (?: {_JOINED} {_SAID} ){{0,4}} (?: [ ]at[ ] | [ ]? (?:小老鼠|艾特) [ ]? )
         (?: \w{{1,40}} (?: [ ]mail )? {_JOINED} ){{1,3}} (?: com? | org | net | edu | gov | io | me | ca | uk | us ) \b
         (?: {_DOT} [a-z]{{2}} \b )? )"""
)
_AT_A_PROVIDER = tuple(f" at {name}." for name in ("gmail", "yahoo", "hotmail", "outlook", "icloud", "aol"))
_SCHEME = scan(rf"(?i: (?:https?|s?ftp):// | \bwww\. ) {_PATH}{{1,4000}}")
# Endings that are words or clinical shorthand, such as .in or .pt, would take "stable.in bed" for a site.
_SITE_ENDING = scan(
    rf"""\. (?i: com | org | net | edu | gov | info | biz | io | tw | cn | hk | uk | de | fr | jp | au | ly
              | blog | xyz | tv | co\.(?:uk|nz|za|in|jp) | (?: gl | me | co | ca | us | be | app ) (?= /\w{{4}} ) )
         (?: \.[a-z]{{2}} )? \b (?: [/:?] {_PATH}{{1,4000}} )?"""
)
# A site is as often a wound's, so that word alone takes only an ending that is no word.
_ANNOUNCED_SITE = scan(
    rf"""(?i: (?: web[ ]?site | blog | domain | homepage | url | [網网][站址] | 部落格 | 博客 | (?P<bare> site ) )
              (?: [ :,是] | (?: is | at | called ) [ ] ){{0,4}}
              (?P<value> {_LABEL} (?(bare) \. (?: co | me | ca | us | eu | nz | ai | app | dev | online )
                                         | (?: \. [a-z]{{2,12}} ){{1,3}} ) \b (?: / {_PATH}{{1,4000}} )? ) )"""
)
_SITE = Before(rf"(?: {_LABEL} \. ){{0,8}} {_LABEL}")
_IPV4 = scan(r"(?<![\d.]) \d{1,3} (?: \.\d{1,3} ){3} (?! \.?\d ) (?: :\d{2,5} )?")
_IPV6 = scan(r"(?<![\w:]) [\dA-Fa-f]{0,4} (?: :[\dA-Fa-f]{0,4} ){2,7} (?!\w)")
_MAC = scan(r"\b [\dA-Fa-f]{2} ([:-]) [\dA-Fa-f]{2} (?: \1 [\dA-Fa-f]{2} ){4} \b")
_POINT = scan(r"\d{1,2} \.\d{4,15} °? [ ]? [NS]? [,; ] [ ]? -? \d{1,3} \.\d{4,15} (?: °? [ ]? [EW] \b )?")
_DEGREES = (
    r"-? \d{1,3} (?: \.\d{2,15} °? | [ ]?[°度] [ ]? \d{1,2} [ ]?['′分] (?: [ ]? [\d.]{1,6} [ ]? (?: [\"″秒] | '' ) )? )"
)
_COORDINATE = scan(
    rf"""(?: \b (?i: lat (?:itude)? | lo?ng (?:itude)? | lon ) | [北南][緯纬] | [東东西][經经]
           | [緯纬經经]度 ) (?: {MARKUP} | \. ){{0,6}}
         (?P<value> (?= -?\d{{1,3}} (?: \.\d{{3}} | [ ]?[°度] | \.\d\d[°度] ) ) {_DEGREES} ) (?! [ ]?[cm]m )
       | (?P<marked> {_DEGREES} ) (?<!\.\d\d) [ ]? [NSEW] \b"""
)
_COORDINATE_SIGN = scan(r"\.\d{3} | [°度]")
_HANDLE = scan(r"@ (?<![\w.]@) (?: [A-Za-z]{1,30} [\d_] | \d{2,12} [a-z]{4} ) \w{0,30}")
_SCREEN_NAME = scan(r"(?<![\w.@/]) (?i: [a-z]{2,30} _ [a-z_]{0,30} ) \d{2,12} \w{0,30}")
_ACCOUNT_NAME = scan(
    r"""
    (?: (?i: \b user[ ]?(?:name|id) | \b log-?in | \b (?:line|wechat|skype)[ ]?id | \b handle ) (?: [ ]?: | [ ]is )
      | (?: 微信[號号]? | 用[戶户]名 | [帳账][號号]
          | (?i: \b line (?:[ ]?id)? | \b [vw]x | \b ig ) (?=[ ]?[:是為为]) ) [ ]? [:是為为]? )
    [ ]{0,2} @? (?P<value> [A-Za-z] [\w.-]{2,40} \w )"""
)
_SITE_WORDS = ("site", "blog", "domain", "homepage", "url", "網", "网", "部落格", "博客")
_HOME_FOLDER = scan(r"[/\\] (?i: users | home ) [/\\]{1,2} (?P<value> [A-Za-z] [\w.-]{1,40} ) [/\\]")
_ACCOUNT_WORDS = ("user", "log", "line", "wechat", "skype", "handle")


def find_contacts(text: str) -> Iterator[Finding]:
    lower = text.lower()
    if "@" in text or "at]" in lower or "at)" in lower:
        for found in _MAIL_DOMAIN.finditer(text):
            if mailbox := _MAILBOX(text, found.start()):
                yield Finding(mailbox.start(), found.end(), "EMAIL")
        yield from (Finding(*found.span(), "ID") for found in _HANDLE.finditer(text))
    if any(sign in lower for sign in (" dot ", "小老鼠", "艾特", *_AT_A_PROVIDER)):
        yield from (Finding(*found.span(), "EMAIL") for found in _SPOKEN_MAIL.finditer(text))
    if "users" in lower or "home" in lower:
        yield from (Finding(*found.span("value"), "ID") for found in _HOME_FOLDER.finditer(text))
    if "_" in text:
        yield from (Finding(*found.span(), "ID", FORM, GUESS) for found in _SCREEN_NAME.finditer(text))
    if "://" in text or "www." in lower:
        yield from (_url(text, *found.span()) for found in _SCHEME.finditer(text))
    for found in _SITE_ENDING.finditer(text):
        if (site := _SITE(text, found.start())) and not _ends_an_email(text, site.start()):
            yield _url(text, site.start(), found.end())
    if any(word in lower for word in _SITE_WORDS):
        yield from (_url(text, *found.span("value")) for found in _ANNOUNCED_SITE.finditer(text))
    if _COORDINATE_SIGN.search(text):
        yield from (Finding(*found.span(found.lastgroup or 0), "ADDRESS") for found in _COORDINATE.finditer(text))
    if text.count(".") > 1:
        yield from (Finding(*found.span(), "IP", FORM) for found in _IPV4.finditer(text))
        yield from (Finding(*found.span(), "ADDRESS") for found in _POINT.finditer(text))
    if "::" in text or text.count(":") > 6:
        yield from (Finding(*found.span(), "IP") for found in _IPV6.finditer(text) if _is_ipv6(found[0]))
    if text.count(":") > 4 or text.count("-") > 4:
        yield from (Finding(*found.span(), "DEVICE") for found in _MAC.finditer(text))
    if not text.isascii() or any(word in lower for word in _ACCOUNT_WORDS):
        yield from (Finding(*found.span("value"), "ID") for found in _ACCOUNT_NAME.finditer(text))


def _ends_an_email(text: str, start: int) -> bool:
    return text[start - 1 : start] == "@" and bool(_MAILBOX(text, start - 1))


def _url(text: str, start: int, end: int) -> Finding:
    return Finding(start, start + len(text[start:end].rstrip(".,;:!?)]}")), "URL")


def _is_ipv6(candidate: str) -> bool:
    try:
        ipaddress.IPv6Address(candidate)
    except ValueError:
        return False
    return len(candidate) > 6
