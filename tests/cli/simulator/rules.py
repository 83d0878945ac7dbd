"""Rules with limits at and around the truth, and what the truth says of them."""

import operator
from collections import defaultdict, namedtuple
from fnmatch import fnmatchcase
from fractions import Fraction

COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge,
               ">": operator.gt}
COUNTS = ("count", "calls", "nested", "depth", "switches", "switch_ins", "preemptions",
          "migrations", "missed_deadlines")

# Both can hold only where the truth is a range.
Rule = namedtuple("Rule", "subject name figure comparison limit can_pass can_fail")


def unit_of(figure):
    if figure.endswith(COUNTS):
        return ""
    return "%" if figure.endswith("load") else "B" if figure.startswith("stack") else "ns"


def limit_near(choose, figure, value):
    unit = unit_of(figure)
    step = {"": 1, "%": 0.001, "B": 1, "ns": 1000}[unit]
    limit = choose.choice([value, value, value - step, value + step,
                           value * choose.uniform(0.7, 1.3), value * choose.uniform(0, 1),
                           value * choose.uniform(1, 4), value * 30])
    if unit != "%":
        return max(0, round(limit))
    # A share is rounded, so no limit lies within that error.
    limit = round(Fraction(min(max(limit, 0), 100)), 3)
    return limit + Fraction(1, 1000) if 0 < abs(limit - value) < 0.0002 else limit


def outcomes(true, comparison, limit):
    values = {true.low, true.high, min(max(limit, true.low), true.high)}
    return {COMPARISONS[comparison](value, limit) for value in values}


def judge(rows, subject, name, figure, comparison, limit):
    """`rows` are those that the name matches, each with whether it surely does."""
    can_pass, can_fail = True, False
    for row, is_certain in rows:
        true = row.figures[figure]
        found = outcomes(true, comparison, limit) if true else {True, False}
        can_pass &= True in found or not is_certain
        can_fail |= False in found
    return Rule(subject, name, figure, comparison, limit, can_pass, can_fail)


def matching(rows, subject, pattern):
    found = []
    for row in rows:
        matches = [is_certain for name, is_certain in row.names.items()
                   if row.subject == subject and fnmatchcase(name, pattern)]
        if matches:
            found.append((row, row.is_certain and any(matches)))
    return found


def targets(rows, globs):
    """Each subject, name and figure that surely has a value, with the rows that it matches."""
    found = defaultdict(list)
    for subject, name in sorted({*globs, *((row.subject, name) for row in rows
                                           for name in row.names)}):
        for row, is_certain in matching(rows, subject, name):
            for figure in row.figures:
                found[subject, name, figure].append((row, is_certain))
    return {key: matches for key, matches in found.items()
            if any(is_certain and row.figures[key[2]] for row, is_certain in matches)}


def make_rules(choose, rows, count, globs):
    known = targets(rows, globs)
    # Half of them are on the figures that people hold systems to.
    usual = [key for key in known
             if key[2].endswith(("_max", "load", "deadlines", "_time", "free"))]
    rules = []
    for key in choose.choices(list(known), k=count // 2) + choose.choices(usual, k=count // 2):
        comparison = choose.choice(["<=", "<=", "<=", "<", "<", ">=", ">=", ">", "="])
        trues = [row.figures[key[2]] for row, _ in known[key] if row.figures[key[2]]]
        value = (min if ">" in comparison else max)(choose.choice(true) for true in trues)
        rules.append(judge(known[key], *key, comparison, limit_near(choose, key[2], value)))
    return rules


def judge_again(rules, rows):
    known = targets(rows, {(rule.subject, rule.name) for rule in rules})
    return [judge(known[rule[:3]], *rule[:5]) for rule in rules]


def text_of(rule, spellings):
    unit = unit_of(rule.figure)
    return (f"{rule.subject} {spellings.get(rule.name, rule.name)} {rule.figure} "
            f"{rule.comparison} {float(rule.limit) if unit == '%' else rule.limit}{unit}")
