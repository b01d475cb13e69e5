"""Lists all that programs can depend on in a build, one fact to a line.

To pin a release: python tests/released/offered.py impl > tests/released/VERSION/offered.txt
"""

import inspect
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import ropecheck
from ropecheck import _engine, _target

# The fields of these objects are the user's own words.
FREE_KEYS = ("declined_because", "source_names")
FIRST = Path(__file__).parent / "0.1"
RUNS = {
    "check": "check fault:inverse-ignored --no-config --level quick --only inverse --seed 1",
    "model": "check cpu --no-config --model gemma-3 --only rejection --shard 1/2 --seed 1",
    "project": f"check --config {FIRST}/ropecheck.toml --only reference",
    "verify": f"verify {FIRST}/vectors",
    "report": "report cpu --model llama-2-7b --dtype f32 --context 4096 --seed 1",
    "spec": "spec phi-3-128k",
    "identify": "identify cpu",
    "against": "spec llama-3-8b --against llama-3.1-8b",
    "fuzz": "fuzz cpu --cases 100 --only reference --seed 1 --jobs 1",
}


def run(words, folder=None):
    line = [_engine.COMMAND, *words.split()]
    return subprocess.run(
        line, env=_engine.environment(), cwd=folder, capture_output=True, text=True
    )


def flags():
    for command in re.findall(r"^  (\w+) {2,}\w", run("--help").stdout, re.MULTILINE):
        text = run(f"{command} --help").stdout
        for spellings in re.findall(r"^  ((?:DIR,)?-[\w,-]+)", text, re.MULTILINE):
            yield from (f"flag {command} {flag}" for flag in spellings.split(","))


def listed_names():
    for topic in ("properties", "precisions", "schedules", "presets", "faults", "adapters"):
        for row in run(f"list {topic}").stdout.splitlines()[1:]:
            yield f"name {topic} {row.split()[0]}"


def parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        by_place = f" at {place}" if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else ""
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"python {name}({parameter.name}{by_place}{default})"


def python_names():
    for name in ropecheck.__all__:
        value = getattr(ropecheck, name)
        if inspect.isclass(value) and issubclass(value, BaseException):
            yield from (f"python {name} is a {base.__name__}" for base in value.__mro__[1:-2])
        else:
            yield from parameters(name, value)
    spec = ropecheck.Spec(64, pairing="half")
    for name in dir(spec):
        if not name.startswith("_"):
            yield f"python Spec.{name}"
            if inspect.ismethod(getattr(spec, name)):
                yield from parameters(f"Spec.{name}", getattr(spec, name))
    yield from (f"python target({name})" for name in _target.Declarations.__annotations__)


def fields(path, value):
    if isinstance(value, dict):
        # Which fields a case has depends on what was generated; the saved cases pin those.
        for key, item in () if path.endswith((".case", *FREE_KEYS)) else value.items():
            yield f"json {path}.{key}"
            yield from fields(f"{path}.{key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from fields(f"{path}[]", item)


def json_fields():
    for label, words in RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            finished = run(f"{words} --json -", folder)
        document = json.loads(finished.stdout)
        kind = f"{document['format']} {document['version']}"
        yield f"json {label}: exit {finished.returncode}, {kind}"
        yield from fields(label, document)


def abi(headers):
    """The value of each constant, and the offset and size of each field."""
    text = "".join((headers / name).read_text() for name in ("ropecheck.h", "ropecheck_kernels.h"))
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    facts = {
        name: name
        for constants in re.findall(r"enum \{(.*?)\}", text, re.DOTALL)
        for name in re.findall(r"ROPECHECK_\w+", constants)
    }
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\} \1;", text, re.DOTALL):
        members = re.sub(r"\{.*?\}|\)\(.*?\)|\[\d+\]", "", body, flags=re.DOTALL)
        for field in re.findall(r"(\w+);", members):
            facts[f"{name}.{field} at"] = f"offsetof({name}, {field})"
            facts[f"{name}.{field} size"] = f"sizeof((({name}*)0)->{field})"
    prints = "".join(f'printf("abi {fact} %d\\n", (int){code});' for fact, code in facts.items())
    source = f'#include <stdio.h>\n#include "ropecheck_kernels.h"\nint main(void) {{{prints}}}'
    with tempfile.TemporaryDirectory() as folder:
        compiler = ["cc", "-xc", "-", f"-I{headers}", "-o", f"{folder}/abi"]
        subprocess.run(compiler, input=source, text=True, check=True)
        yield from subprocess.check_output([f"{folder}/abi"], text=True).splitlines()
    for prototype in re.findall(r"^(?:int|void) ropecheck_\w+\(.*?\)", text, re.M | re.DOTALL):
        yield "abi " + " ".join(prototype.split())


def offered(headers):
    return {*flags(), *listed_names(), *python_names(), *json_fields(), *abi(headers)}


if __name__ == "__main__":
    print("\n".join(sorted(offered(Path(sys.argv[1])))))
