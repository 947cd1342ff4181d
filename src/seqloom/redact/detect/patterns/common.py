"""What the patterns share: how they are compiled, Chinese numerals, and the signs of a measurement."""

import re
from typing import Any

import regex

DIGITS = {
    char: str(value) for chars in ("〇一二三四五六七八九", "零壹貳參肆伍陸柒捌玖") for value, char in enumerate(chars)
}
DIGITS |= {"○": "0", "幺": "1", "兩": "2", "两": "2", "贰": "2", "叁": "3", "陆": "6"}
NUMERAL = f"[{''.join(DIGITS)}十拾廿卅百]"
_PLACE_VALUES = {"十": 10, "拾": 10, "廿": 20, "卅": 30, "百": 100}
_REACH = 200


def scan(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.ASCII)


class Before:
    """A pattern that is matched backwards from a position, which costs far less than looking for it everywhere."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._compiled: Any = None

    def __call__(self, text: str, position: int) -> regex.Match[str] | None:
        if self._compiled is None:  # compiling them all would delay every start
            self._compiled = regex.compile(self.pattern, regex.VERBOSE | regex.ASCII | regex.REVERSE)
        return self._compiled.match(text, max(position - _REACH, 0), position)


def number_of(written: str) -> int:
    """Digits, or Chinese numerals: digit by digit as in 二〇二四, or by place value as in 九十二."""
    if not any(char in _PLACE_VALUES for char in written):
        return int("".join(DIGITS.get(char, char) for char in written))
    total = digit = 0
    for char in written:
        if char in _PLACE_VALUES:
            total, digit = total + (digit or 1) * _PLACE_VALUES[char], 0
        else:
            digit = int(DIGITS.get(char, char))
    return total + digit


UNITS = r"""
    (?: (?i: [mnpuμk]?g | mcg | [mdμu]l | cc | m?iu | units? | [mμun]?mol | meq | mmhg | [cm]m | km | k?cal | lbs? | oz
           | bpm | k?hz | c?gy | [mμu]ci | [mg]bq | ms | copies | cells | cfu | steps | tabs? | tablets? | caps?
           | puffs? | doses? | times | hours? | hrs? | min(?:ute)?s? | days? | weeks? | wks? | dollars | usd | euros?
           | yuan ) \b
      | [UL] \b | % | ° | /[ ]?(?i: [mμud]?l | mm | cumm | hpf | min | hr | day | kg ) | [x×*][ ]?10
      | [㎎㎏㎖㎝㎜㎍元塊块圓萬万步顆颗粒錠片克升] | 毫[克升米] | 微克 | 公[克斤分里] | [單单]位 | [大千]卡 )"""
UNIT_AFTER = scan(rf"[ ]? {UNITS}")
_TO_ITS_VALUE = r"""
    (?: [ \t:=~<>(|*] | \b (?i: of | was | were | is | are | at | to | codes? | settings? ) \b
      | [為为是约約達达共] ){0,8}"""
# These are written as ratios, so no date follows them.
_IN_RATIOS = r"""
    \b (?i: [sd]?bps? | vitals | vs | abg | gcs | apgars? | mmse | moca | amts? | pain | score[ds]? | rated | grade
      | strength
          | power | motor | grip | murmur | acuity | vision | va | [ts]jc | [bc]i?pap | [ie]pap | niv | psv? | peep
            | vent
          | pressure[ ]support | pressures? | pupils | reflexes | dtrs? | pulses | ratio | titers? | phq-?9 | gad-?7
          | gleason | nihss | recall )
    | 血[壓压] | [評评]分 | 肌力 | [視视]力 | 瞳孔 | 淋巴[結结] | [雜杂]音"""
RATIO_BEFORE = Before(rf"(?: {_IN_RATIOS} ) {_TO_ITS_VALUE}")
MEASURE_BEFORE = Before(
    rf"""
    (?: {_IN_RATIOS}
      | \b (?i: platelets? | plts? | [wr]bcs? | anc | a[ls]t | alp | ldh | c[p]?k | (?:nt-?)?(?:pro-?)?bnp | ferritin
              | [bβ]?-?hcg | d-dimer | lipase | amylase | afp | cea | psa | rna | dna | vl | load | counts?
              | levels? | glucose | sugars? | bgs? | fsbg | na | k | cl | bun | cr | h[g]?b | hct | hr | rr | pulse
                | sats?
              | spo2 | weights? | wt | troponins? | leu[kc]ocytes | neutrophils | total | cost | balance | amount )
      | 血小板 | 白[血細细][球胞] | 血糖 | [載载]量 | 病毒量 | [計计指][數数] | 金[額额] | [費费]用
        | [$€£¥] ) {_TO_ITS_VALUE}"""
)
MARKUP = r"""[ \t\n:=|*_"'>\[\]【】「」→] | </?[A-Za-z][^<>]{0,40}>"""
"""One piece of what may part a label from its value, in a form, a table or a page."""
