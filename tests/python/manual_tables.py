"""Makes the manual's reference tables from the code. `make docs` runs it to write them."""

import ast
import json
import re
import subprocess
from itertools import pairwise
from pathlib import Path

from ropecheck import _engine

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "docs/generated"
RUNS = {"against": "spec --against", "model": "check --model", "project": "check, with no target"}
TOPICS = ("precisions", "schedules", "presets", "properties", "scenarios", "adapters", "faults")


def printed(*words):
    return subprocess.check_output([_engine.COMMAND, *words], text=True)


def table(heading, columns, rows):
    lines = [columns, ["---"] * len(columns), *rows]
    cells = ("| " + " | ".join(each.replace("|", r"\|") for each in line) + " |" for line in lines)
    return f"## {heading}\n\n" + "\n".join(cells) + "\n"


def commands():
    yield "# Commands\n\nGenerated from `ropecheck COMMAND --help`.\n"
    for command in re.findall(r"^  (\w+) {2,}\w", printed("--help"), re.MULTILINE):
        text = printed(command, "--help").split("Examples:")[0]
        # An argument's meaning begins in column 30, on the next line if there is no room.
        found = re.findall(r"^  (?:(\S.*)\n {30}|(\S.{26}) )(\S.*)$", text, re.MULTILINE)
        rows = [
            (f"`{re.split(r' (?:Needs|Excludes|REQUIRED)', long or short)[0].strip()}`", meaning)
            for long, short, meaning in found
        ]
        yield table(command, ["Argument", "Meaning"], rows)


def in_c(keyword, fields):
    return next((f"`{each}`" for each in (keyword, keyword + "s") if each in fields), "")


def declarations():
    yield (
        "# Declarations\n\nGenerated from the keywords of `@ropecheck.target`. The first value is "
        "the default, and a flag is false unless stated.\nWhere the second column says so, a list "
        "declares several values. [ropecheck.h](../../impl/ropecheck.h) has C's constants.\n"
    )
    header = (ROOT / "impl/ropecheck.h").read_text()
    fields = set(re.findall(r"(\w+);", header.partition("struct ropecheck_plugin {")[2]))
    module = ast.parse((ROOT / "python/ropecheck/_declarations.py").read_text())
    for group in module.body:
        if isinstance(group, ast.ClassDef) and ast.get_docstring(group):
            rows = [
                (
                    f"`{keyword.target.id}`",
                    "yes" * ("Sequence" in ast.unparse(keyword.annotation)),
                    in_c(keyword.target.id, fields),
                    " ".join(meaning.value.value.split()),
                )
                for keyword, meaning in pairwise(group.body)
                if isinstance(keyword, ast.AnnAssign)
            ]
            yield table(ast.get_docstring(group), ["Python", "A list", "C", "Meaning"], rows)


def names():
    yield "# Built-in names\n\nGenerated from `ropecheck list`, and from the presets' files.\n"
    for topic in TOPICS:
        rows = [line.split(maxsplit=1) for line in printed("list", topic).splitlines()[1:]]
        columns = ["Name", "Is"]
        if topic == "adapters":  # The others are there only in some builds.
            rows = [row for row in rows if not row[0].startswith(("cuda", "opencl", "ggml"))]
        if topic == "presets":
            columns.append("Source")
            for row in rows:
                row.append(
                    json.loads((ROOT / f"corpus/presets/{row[0]}.json").read_text())["source"]
                )
        yield table(topic.capitalize(), columns, [(f"`{name}`", *rest) for name, *rest in rows])


def fields():
    yield "# JSON fields\n\nGenerated from what the latest release wrote in sample runs.\n"
    offered = max(ROOT.glob("tests/released/*/offered.txt")).read_text()
    runs = {}
    for run, path in re.findall(r"^json (\w+)\.(\S+)$", offered, re.MULTILINE):
        parent, _, name = path.rpartition(".")
        runs.setdefault(run, {}).setdefault(parent, []).append(f"`{name}`")
    for run, objects in runs.items():
        rows = [(f"`.{parent}`", ", ".join(names)) for parent, names in objects.items()]
        yield table(RUNS.get(run, run), ["In", "Fields"], rows)


def pages():
    return {
        FOLDER / f"{each.__name__}.md": "\n".join(each())
        for each in (commands, declarations, fields, names)
    }


if __name__ == "__main__":
    for file, text in pages().items():
        file.write_text(text)
