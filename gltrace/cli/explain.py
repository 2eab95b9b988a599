"""Describes a rule, given its id or its name. Lists those with a prefix such as TEX1, or else all."""

import argparse
import textwrap

from gltrace.rules.selection import rules_named


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE")


def run(options: argparse.Namespace) -> int:
    rule, *others = rules_named(options.rule or "TEX")
    if others:
        print("\n".join(f"{each.id}  {each.severity:<7}  {each.name}" for each in (rule, *others)))
        return 0
    print(f"{rule.id} {rule.name} ({rule.severity}, {rule.spec})\n\n{textwrap.fill(rule.about, 100)}")
    return 0
