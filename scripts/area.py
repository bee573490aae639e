#!/usr/bin/env python3
"""Fits the model of area to Yosys, writes its weights to src/rtl/area.toml, and prints its error on other machines.

Each module of a core is synthesised by itself, to NAND, NOR, NOT and plain flip-flops. A gate equivalent is four of the
transistors that Yosys counts. The weights of each kind of module are fitted to that kind's own area, by least squares on
the relative error. With `--check`, nothing is fitted or written.

Debian packages: yosys
"""

import argparse
import hashlib
import json
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CDSL = os.environ.get("CDSL", str(ROOT / "target/debug/cdsl"))
CACHE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "area"
SYNTHESIS = "synth -noabc; dfflegalize -cell $_DFF_P_ x; abc -g cmos2; opt_clean"
GENERATED = ("core", "decoder", "unit", "pages", "function", "table")

SMALL = ["rv32", "c6000", "examples/crypto4_sha256.toml", "crypto4", "ecc4", "dsp4"]
# ABC is very slow on the others.
QUICK = ["rv32", "c6000", "crypto4"]
FIGURES = {
    "clusters": "1 2 3 4",
    "slots": "1 2 3",
    "memory.call_depth": "0 8 64",
    "memory.post_increment": "true false",
    "control.hardware_loop": "true false",
    "control.predication": "true false",
    "files.{file}.registers": "8 16 24 48",
    "files.{file}.read_ports": "3 4 6",
    "files.{file}.write_ports": "1 2 3",
    "units.{unit}.latency": "1 2 4",
    "units.{unit}.count": "1 2",
    "units.{unit}.busy": "1 2 4",
}
FUNCTIONS = [
    "(a: u32, b: u32, c: u32) -> u32 { a + b + c }",
    "(a: u32, b: u32, c: u32) -> u32 { (a & b) ^ (!a & c) }",
    "(a: u32, b: u32) -> u32 { rotl(a ^ b, 7) }",
    "(a: u32, b: u32) -> u32 { rotl(a, b) ^ (a >> (b & 7)) }",
    "(a: u16, b: u16, c: u32) -> u32 { (a as u32) * (b as u32) + c }",
    "(a: u32, b: u32) -> u32 { if a < b { b - a } else { a - b } }",
    "(a: u32, b: u32) -> u32 { (a | b) & (rotr(a, 3) | rotr(b, 9)) }",
    "(a: u32, b: u8) -> u32 { const T: [u8; 256] = [for i in 0..256 => (i * i * i / 7 + i) as u8]; a ^ (T[b] as u32) }",
]


@dataclass
class Core:
    name: str
    parts: dict[str, int]
    estimate: int
    # By Yosys, of each kind of module. A primitive includes those within it.
    areas: dict[str, float]


def run(*command: str | Path, folder: Path = ROOT) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def machines(seed: int, count: int) -> list[list[str]]:
    """Options of `cdsl rtl`, for variants of the built-in machines."""
    chance, found = random.Random(seed), []
    while len(found) < count:
        base = SMALL[len(found) % len(SMALL)]
        text = (ROOT / (base if "/" in base else f"machines/{base}.toml")).read_text()
        names = {"file": re.findall(r"^\[files\.(\w+)", text, re.M)[:1], "unit": re.findall(r'unit = "(\w+)"', text)}
        settings = {"ecc4": [f"word_bits={chance.choice([32, 64])}", "operations.LOAD256.bytes=4", "operations.STORE256.bytes=4"], "dsp4": ["slots=4"]}.get(base, [])
        if "word_bits=64" in settings:
            settings += ["operations.LOAD256.bytes=8", "operations.STORE256.bytes=8"]
        for key in chance.sample(sorted(FIGURES), 4):
            chosen = {role: chance.choice(options) for role, options in names.items()}
            settings.append(f"{key.format(**chosen)}={chance.choice(FIGURES[key].split())}")
        for number, function in enumerate(chance.sample(FUNCTIONS, 2)):
            settings.append(f'operations.OWN{number}={{unit="{names["unit"][0]}",does="function",source="pub fn f{function}"}}')
        options = ["--target", base, *(word for setting in settings for word in ("--set", setting))]
        if subprocess.run([CDSL, "targets", *options[1:], "--encoding"], cwd=ROOT, capture_output=True).returncode == 0:
            found.append(options)
    return found


def own_area(folder: Path, name: str, text: str) -> float:
    """Without the modules in it."""
    source = (folder / f"{file_of(name)}.v").read_text()
    cached = CACHE / hashlib.sha256(f"{SYNTHESIS}{name.startswith('$') and name}{source}".encode()).hexdigest()
    if not cached.exists():
        with tempfile.NamedTemporaryFile("w", suffix=".il") as design:
            design.write(text)
            design.flush()
            log = run("yosys", "-p", f"read_rtlil {design.name}; {SYNTHESIS}; stat -tech cmos")
        if "$_DLATCH" in log.rsplit("Printing statistics", 1)[1]:
            raise SystemExit(f"{name} has a latch")
        cached.write_text(re.findall(r"Estimated number of transistors: +(\d+)", log)[-1])
    return int(cached.read_text()) / 4


def file_of(module: str) -> str:
    return re.findall(r"cdsl_\w+", module)[0]


def measure(options: list[str]) -> Core:
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        summary = json.loads(run(CDSL, "rtl", *options, "-o", folder, "--json"))
        files = sorted(file.name for file in folder.glob("*.v"))
        run("yosys", "-q", "-p", f"read_verilog -defer {' '.join(files)}; hierarchy -top cdsl_core; write_rtlil all.il", folder=folder)
        whole = (folder / "all.il").read_text()
        texts = {found[1]: found[0] for found in re.finditer(r"^module (\S+)\n.*?^end\n", whole, re.M | re.S)}
        children = {name: Counter(it for it in re.findall(r"^ +cell (\S+)", text, re.M) if it in texts) for name, text in texts.items()}

        def alone(name: str) -> str:
            ports = {child: "".join(re.findall(r"^ +wire .*\b(?:input|output) \d+ .*\n", texts[child], re.M)) for child in children[name]}
            boxes = "".join(f"attribute \\blackbox 1\nmodule {child}\n{wires}end\n" for child, wires in ports.items())
            return f"{whole[whole.index('autoidx'):].splitlines()[0]}\n{boxes}attribute \\top 1\n{texts[name]}"

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            own = dict(zip(texts, pool.map(lambda name: own_area(folder, name, alone(name)), texts)))
    areas: Counter[str] = Counter()

    def add(name: str, copies: int, within: str | None) -> None:
        stem = file_of(name).removeprefix("cdsl_")
        generated = next((kind for kind in GENERATED if stem == kind or stem.startswith(f"{kind}_")), None)
        kind = within or generated or stem
        areas[kind] += copies * own[name]
        for child, count in children[name].items():
            add(child, copies * count, None if generated else kind)

    add("\\cdsl_core", 1, None)
    settings = (setting.split("={")[0] for setting in options[3::2] if ".bytes" not in setting)
    return Core(" ".join([options[1], *settings]), summary["parts"], summary["area"], dict(areas))


def fit(cores: list[Core], kind: str) -> dict[str, float]:
    """Least squares with no weight below zero, by coordinate descent."""
    samples = [core for core in cores if core.areas.get(kind)]
    sizes = sorted({part for core in samples for part in core.parts if part.startswith(f"{kind}.")})
    columns = {size: [core.parts.get(size, 0) / core.areas[kind] for core in samples] for size in sizes}
    weights, misses = dict.fromkeys(sizes, 0.0), [1.0] * len(samples)
    for _ in range(5000):
        for size, column in columns.items():
            step = max(sum(x * miss for x, miss in zip(column, misses)) / sum(x * x for x in column), -weights[size])
            weights[size] += step
            misses = [miss - step * x for x, miss in zip(column, misses)]
    return {size: round(weight, 3) for size, weight in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="judge the weights that cdsl was built with")
    parser.add_argument("targets", nargs="*", help="the machines to judge them on, instead of the usual ones")
    arguments = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    weights: dict[str, float] = {}
    if not arguments.check:
        cores = [measure(options) for options in machines(1, 12)]
        lines = ["# Gate equivalents for each unit of each part. `scripts/area.py` writes this file."]
        for kind in sorted({kind for core in cores for kind in core.areas}):
            fitted = fit(cores, kind)
            weights |= fitted
            lines += [f"{size} = {weight}" for size, weight in fitted.items()]
        (ROOT / "src/rtl/area.toml").write_text("\n".join(lines) + "\n")

    others = [["--target", target] for target in arguments.targets or QUICK]
    errors = []
    for options in others if arguments.targets else machines(2, 6) + others:
        core = measure(options)
        estimate = sum(weights.get(part, 0) * amount for part, amount in core.parts.items()) if weights else core.estimate
        area = sum(core.areas.values())
        errors.append(abs(estimate / area - 1))
        print(f"{area:10.0f} {estimate:10.0f} {estimate / area - 1:+7.1%}  {core.name}", flush=True)
    print(f"mean error {sum(errors) / len(errors):.1%}, worst {max(errors):.1%}")
    raise SystemExit(max(errors) > 0.15)


if __name__ == "__main__":
    main()
