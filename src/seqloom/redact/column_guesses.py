"""What a table's columns seem to hold, by their names and first values, and a policy to start from."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import NamedTuple

from seqloom.data.records.draft import as_label
from seqloom.data.records.fields import fold
from seqloom.redact.columns import Rule
from seqloom.redact.detect.finder import Note
from seqloom.redact.folding import HAN, TOKEN
from seqloom.redact.kinds import NUMBERS, Finding
from seqloom.redact.pipeline import Pipeline
from seqloom.redact.replace.shifting import WrittenDate
from seqloom.redact.replace.typed import capped_age, three_digit_zip, year_of

_MOST_TRIED = 100
_NUMBER = r"(?:id|no|num|number|nbr|key|code|#)"
# The first that fits a name holds.
_BY_NAME = {
    "EMAIL": r"e ?mail|[郵邮][件箱]|信箱",
    "URL": r"\b(?:url|website|link)\b|[網网]址",
    "IP": r"\bip\b",
    "PHONE": r"phone|\b(?:tel|fax|mobile|pager)\b|[電电][話话]|手[機机]|[傳传]真",
    "NATIONAL_ID": rf"\b(?:ssn|nhs|passport)\b|social sec|national {_NUMBER}|身[分份][證证]|[護护]照|[證证]件",
    "HEALTH_PLAN": rf"(?:member|policy|subscriber|insurance|medicare|medicaid|group) ?{_NUMBER}|[健醫医]保.?[號号]",
    "LICENCE": r"licen[cs]e|\b(?:drivers|npi|dea)\b",
    "ACCOUNT": rf"\b(?:account|acct|iban)\b|(?:claim|invoice|card) ?{_NUMBER}|[帳账][號号]",
    "VEHICLE": r"\b(?:vin|plate)\b|[車车]牌",
    "DEVICE": r"\b(?:serial|udi)\b",
    "RECORD": rf"\bmrn\b|(?:patient|pat|pt|subject|person|record|chart) ?{_NUMBER}|"
    r"(?:病[歷历案]|住院|患者|病人).?[號号]",
    "AGE": r"\bage\b(?! (?:group|band|range))|年[齡龄]",
    "ZIP": r"\bzip|post(?:al)? ?code|[郵邮](?:遞區號|政编码|编)",
    "ADDRESS": r"\b(?:addr\w*|street|lat|lon|lng|latitude|longitude|fips|tract)\b|[地住]址",
    "GPE": r"\b(?:city|town|county|district|village|birth ?place)\b|[縣县]市|城市|[鄉乡][鎮镇]|籍[貫贯]|出生地",
    "STATE": r"^(?:\w+ )?(?:state|province)$|省份",
    "FACILITY": r"(?:hospital|facility|clinic|site)(?: name)?$|[醫医]院(?:名[稱称])?$",
    "ORG": r"(?:employer|company|organi[sz]ation|school)(?: name)?$|[單单]位名|工作[單单]位",
    "PERSON": r"^(?:name|first|last|middle|family|given|maiden)$|\b(?:sur|fore|nick|[fl]|first|last|middle)name|"
    r"\b(?:patient|pat|pt|full|first|last|middle|given|family|maiden|contact|user|staff) (?:name|nm)|"
    r"\b(?:doctor|physician|provider|attending|surgeon|nurse|author|guarantor|kin|mother|father|spouse)(?: name)?$|"
    r"姓名|^[姓名]$|(?:[醫医][師师生]|[聯联][絡系]人|家[屬属]|[護护]士)$",
    "DATE": r"\b(?:date|dob|dod|birth(?:day|date)|yob)\b|birth year|日期|生日|出生年",
    "ID": rf"\b(?:id|uuid|guid|csn)$|(?:visit|encounter|case|order|accession|specimen) ?{_NUMBER}|[編编序水診诊][號号]",
}
_OPENING = """\
# A policy to start from. Each rule is a guess from a column's name and its first values, so read them all.
#
#   "keep"     copies the column unread.
#   "drop"     leaves it out.
#   "text"     scans it for identifiers.
#   "PERSON"   or another kind replaces each value whole, and removes it from the row's texts too. A record's
#              number gets a new id, a date leaves its year, and an age is capped at 90.
#
# A kind may have an operator of its own. Shifted dates move alike for one patient. The first two need a key:
#
#   mrn = { kind = "RECORD", operator = "pseudonym", patient = true }
#   admitted = { kind = "DATE", operator = "shift" }
#   name = { kind = "PERSON", operator = "drop" }

extends = "safe-harbor"
"""


class Guess(NamedTuple):
    rule: Rule
    reason: str

    @property
    def identifies(self) -> bool:
        return self.rule.kind not in ("", "STATE", "AGE")


def guess_column(name: str, values: Sequence[str], pipeline: Pipeline) -> Guess:
    """No reason quotes a value. What is doubtful is scanned, which does little harm."""
    distinct = list(dict.fromkeys(values))[:_MOST_TRIED]
    spelled = as_label(name).lower().strip()
    named = next((kind for kind, cue in _BY_NAME.items() if re.search(cue, spelled)), "")
    if not distinct:
        return _by_name(named, distinct) or Guess(Rule(operator="text"), "It is empty in the first rows.")
    if _share(distinct, r"(?i)true|false|yes|no|[yn01]|[是否]") == 1 and len(values) > len(distinct):
        return Guess(Rule(operator="keep"), "It holds yes and no.")
    if fmean(map(_is_a_date, distinct)) > 0.8 and (named not in (*NUMBERS, "ZIP") or not distinct[0].isdigit()):
        return Guess(Rule("DATE"), "It holds dates.")
    is_prose = median(len(TOKEN.findall(value)) / (2 if re.search(f"[{HAN}]", value) else 1) for value in distinct) > 6
    if (by_name := _by_name(named, distinct)) and (named == "ADDRESS" or named in NUMBERS or not is_prose):
        return by_name
    if is_prose:
        return Guess(Rule(operator="text"), "It holds free text.")
    is_coded = re.search(r"code|icd|cpt|loinc|snomed|ndc|rxnorm|drg|[代編编斷断][碼码]", spelled)
    found = [own for (own,) in pipeline.find([[Note(value)] for value in distinct], pipeline.policy.threshold)]
    whole = Counter(own[0].kind for value, own in zip(distinct, found, strict=True) if _cover(own, value))
    if whole.total() > 0.6 * len(distinct) and not is_coded and len(distinct) > 2:
        return Guess(Rule(whole.most_common(1)[0][0]), "Most of its values look like this kind.")
    if _share(distinct, r"(?=(?:\D*\d){5})[\w-]{5,}") > 0.8 and not is_coded:
        return Guess(Rule("ID"), "It holds long numbers. If they are clinical codes or amounts, keep it.")
    if _share(distinct, r"[<>≤≥]?[-+]?[\d.,]+(?:e-?\d+)?%?") == 1 or (is_coded and _share(distinct, r"\S+") == 1):
        return Guess(Rule(operator="keep"), "It holds numbers or codes.")
    if len(distinct) <= min(len(values) / 5, 30) and not any(found):
        return Guess(Rule(operator="keep"), "It holds a few values that repeat.")
    return Guess(Rule(operator="text"), "It holds short texts.")


def _by_name(kind: str, values: Sequence[str]) -> Guess | None:
    if kind == "ZIP":
        is_american = all(len(value) >= 4 and three_digit_zip(value) and len(value) != 6 for value in values)
        rule = Rule("ADDRESS", "zip3" if is_american else "")
        return Guess(rule, "Its name says so." + " Three digits of a ZIP code stay." * is_american)
    if kind == "AGE" and values and fmean(bool(capped_age(value)) for value in values) < 0.5:
        return None
    return Guess(Rule(kind), "Its name says so.") if kind else None


def _is_a_date(value: str) -> bool:
    """A number of four digits is as often a dose as a year, and one of six a code."""
    if len(value) < (7 if value.isdigit() else 6) or re.fullmatch(r"[\d,]*\.\d*", value):
        return False
    written = WrittenDate.read(value)
    return bool(year_of(value) or (written and written.year))


def _share(values: Sequence[str], pattern: str) -> float:
    return fmean(bool(re.fullmatch(pattern, value)) for value in values)


def _cover(found: Sequence[Finding], value: str) -> bool:
    return sum(each.end - each.start for each in found) > 0.7 * len(value)


def starting_policy(samples: Mapping[str, Sequence[str]], guesses: Mapping[str, Guess]) -> str:
    """As TOML."""
    dates = (value for name, own in samples.items() if guesses[name].rule.kind == "DATE" for value in own)
    is_day_first = any(each and each.is_day_first for each in map(WrittenDate.read, dates))
    lines = [_OPENING + "day_first = true  # Some dates have the day before the month.\n" * is_day_first, "[columns]"]
    patient = next((name for name, guess in guesses.items() if guess.rule.kind == "RECORD"), None)
    for name, (rule, reason) in {fold(name): (name, guess) for name, guess in guesses.items()}.values():
        key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
        written = f'"{rule.kind or rule.operator}"'
        if name == patient:
            written = f"{{ kind = {written}, patient = true }}"
        elif rule.kind and rule.operator:
            written = f'{{ kind = {written}, operator = "{rule.operator}" }}'
        lines.append(f"{key} = {written}  # {reason}")
    return "\n".join(lines) + "\n"
