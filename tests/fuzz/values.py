"""Values from the edges of what each format allows, and just beyond."""

import json

TEXTS = [
    *("", " ", "\t", "\n", "a\r\nb", "\0", "\x1b[0m", "\x7f", "\x85", "\xa0", "\u2028", "\ufeff", "\u202e", "\uffff"),
    *("İ", "ß", "\u017f", "ǆ", "\ufdfa", "e\u0301", "会議", "😀", "²", "٣", "\uff11\uff12", "\ud83d"),
    *('"', "'", "\\", ",", ";", ":", "=", "/", "_", "*", "%", "%s", "%00", "{}", "{0}", "${1.id}", "<b>", "^", "@"),
    *(".", "..", "~", "~no-such-user", "null", "true", "no", "NaN", "inf", "-0", "0", "-1", "1.5", "1e999", "9" * 5000),
    *("primary", "default", "x" * 1025, "x" * 4096, "é" * 300),
]
# Those that have broken parsers most often. Chance alone would seldom bring each of them to each place.
SHARPEST = ["\ud83d", "\0", "", "~no-such-user", "9" * 5000, "${" + "9" * 5000 + "}", "9999-12-31", "0001-01-01"]
SHARPEST += ["9999-12-31T23:59:59-23:59", "2199-12-31T23:59:59-23:59", "1600-01-01T00:00:00+23:59", None, [], {}]
NUMBERS = [0, 1, -1, 2, 5, 60, 250, 1440, 2500, 40_320, 2**31 - 1, 2**31, 2**63, -(2**63) - 1, 10**40, 1.0, 0.5, 1e308]
ZONES = ["UTC", "Europe/Madrid", "America/New_York", "Pacific/Kiritimati", "Pacific/Apia", "Etc/GMT+12"]
ZONES += ["Australia/Lord_Howe", "Africa/Monrovia", "Asia/Manila", "Factory"]
_DAYS = ["2027-02-22", "2027-02-24", "2027-03-01", "2027-03-02", "2027-03-14", "2027-03-28", "2027-10-31"]
_EDGE_DAYS = ["0001-01-01", "1599-12-31", "1600-01-01", "1969-12-31", "1970-01-01", "2011-12-30", "2028-02-29"]
_EDGE_DAYS += ["2199-12-31", "2200-01-01", "9999-12-31", "0000-00-00", "2027-02-30"]
_CLOCKS = ["00:00:00", "02:30:00", "09:00:00", "10:00:00", "10:30:00", "11:00:00", "23:59:59"]
_OFFSETS = ["Z", "Z", "Z", "+01:00", "-05:00", "+23:59", "-23:59", ".999999999z"]
_RULE_PARTS = {
    "INTERVAL": [1, 2, 7, 13, 1000, 100_000],
    "COUNT": [1, 2, 5, 30, 730],
    "WKST": ["SU", "MO", "TH"],
    "BYDAY": ["MO", "TU", "SU", "MO", "FR", "1MO", "-1FR", "53SU", "-53MO"],
    "BYMONTH": [1, 2, 3, 12],
    "BYMONTHDAY": [1, 29, 31, -1, -31],
    "BYYEARDAY": [1, 60, 366, -366],
    "BYWEEKNO": [1, 9, 53, -53],
    "BYSETPOS": [1, -1, 2, 366, -366],
    "BYHOUR": [0, 2, 10, 23],
    "BYMINUTE": [0, 30, 59],
    "BYSECOND": [0, 59],
}
_FREQUENCIES = ["DAILY", "WEEKLY", "MONTHLY", "YEARLY"] * 4 + ["HOURLY", "MINUTELY", "SECONDLY"]
_PHRASES = "Lunch|at|on|from|to|-|for|an hour|0 min|999.99 hours|every|every weekday|every other year|every Tues|and"
_PHRASES += "|next|thurs|today|tomorrow|noon|midnight|12am|99pm|3-4pm|23:59|24:00|2/29|13/13|Feb 30|31st Dec 2198"
_PHRASES += "|1600-01-01|0000-00-00|sept|\u017fun|\u017fep 1"


def day(rng):
    return rng.choice(_DAYS if rng.random() < 0.8 else _EDGE_DAYS)


def moment(rng, offset=True):
    return f"{day(rng)}T{rng.choice(_CLOCKS)}{rng.choice(_OFFSETS) if offset else ''}"


def stamp(rng, timed=True):
    """In iCalendar's spelling."""
    return (moment(rng, offset=False) + "Z" if timed else day(rng)).replace("-", "").replace(":", "")


def rule(rng):
    parts = [f"FREQ={rng.choice(_FREQUENCIES)}"]
    for name in rng.sample(list(_RULE_PARTS), rng.choice([0, 0, 1, 1, 2, 3])):
        chosen = rng.choices(_RULE_PARTS[name], k=rng.randint(1, 3) if name.startswith("BY") else 1)
        parts.append(f"{name}={','.join(map(str, chosen))}")
    if rng.random() < 0.2:
        parts.append(f"UNTIL={stamp(rng, rng.random() < 0.7)}")
    return ";".join(parts)


def recurrence(rng, timed=True):
    def line():
        name = rng.choice(["RRULE", "EXRULE", "RDATE", "EXDATE"])
        return f"{name}:{rule(rng) if 'RULE' in name else stamp(rng, timed)}"

    return [f"RRULE:{rule(rng)}", *(line() for _ in range(rng.choice([0, 0, 0, 1, 2])))][rng.random() < 0.1 :]


def english(rng):
    return " ".join(rng.choices(_PHRASES.split("|"), k=rng.randint(1, 6)))


def scalar(rng):
    make = rng.choice([day, moment, rule, stamp])
    return rng.choice([rng.choice(TEXTS), rng.choice(TEXTS), rng.choice(NUMBERS), make(rng), None, True, False])


def anything(rng):
    nested = json.loads("[" * 90 + "]" * 90)
    return rng.choice([*(scalar(rng) for _ in range(6)), [], {}, [scalar(rng)], {rng.choice(TEXTS): None}, nested])
