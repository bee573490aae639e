#!/usr/bin/env python3
"""Runs the C output under qemu on several secrets, and demands that the runs cannot be told apart.

Each run must give the interpreter's output, pass through the same blocks of machine code, and leave the same dead
stack. The program is linked with no library, so a call of one of the C compiler's routines fails too.

Debian packages: gcc clang lld qemu-user gcc-aarch64-linux-gnu gcc-arm-none-eabi gcc-riscv64-unknown-elf
"""

import argparse
import hashlib
import itertools
import json
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import generate

HERE = Path(__file__).resolve().parent
CDSL = os.environ.get("CDSL", str(HERE.parents[1] / "target/debug/cdsl"))
CLANG = os.environ.get("CLANG", "clang")


@dataclass(frozen=True)
class Core:
    gcc: str
    triple: str
    options: str
    emulator: str


def cortex(name: str, options: str = "") -> Core:
    return Core("arm-none-eabi-gcc", "arm-none-eabi", f"-mthumb -mcpu=cortex-{name} {options}", "qemu-arm -cpu max")


def riscv(name: str, abi: str = "ilp32") -> Core:
    return Core("riscv64-unknown-elf-gcc", "riscv32-none-elf", f"-march={name} -mabi={abi} -mno-relax", "qemu-riscv32")


MAIN_CORES = {
    "m0": cortex("m0"),
    "m4": cortex("m4", "-mfloat-abi=soft"),
    "rv32": riscv("rv32imc"),
    "aarch64": Core("aarch64-linux-gnu-gcc", "aarch64-linux-gnu", "", "qemu-aarch64"),
    "x86-64": Core("gcc", "x86_64-linux-gnu", "", "qemu-x86_64"),
}
OTHER_CORES = {
    "m23": cortex("m23"),
    "m4f": cortex("m4", "-mfloat-abi=hard -mfpu=fpv4-sp-d16"),
    "m7": cortex("m7", "-mfloat-abi=hard -mfpu=fpv5-d16"),
    "rv32i": riscv("rv32i"),
    "rv32f": riscv("rv32imafc", "ilp32f"),
    "aarch64-crypto": Core("aarch64-linux-gnu-gcc", "aarch64-linux-gnu", "-march=armv8-a+crypto", "qemu-aarch64"),
    "haswell": Core("gcc", "x86_64-linux-gnu", "-march=haswell", "qemu-x86_64 -cpu max"),
}
CORES = MAIN_CORES | OTHER_CORES


def settings(cores: dict[str, Core], levels: list[str]) -> list[str]:
    return [",".join(parts) for parts in itertools.product(["gcc", "clang"], cores, levels)]


MAIN = settings(MAIN_CORES, ["-Os", "-O2", "-O3"])
OTHER = settings(OTHER_CORES, ["-O2"]) + settings(MAIN_CORES, ["-O0"])
SECRETS = [random.Random(1).randbytes(64), bytes(64), b"\xff" * 64, random.Random(2).randbytes(64), bytes(range(64))]
# A curve takes millions of blocks, and meets every case many times in one run.
SECRETS_FOR_CURVES = SECRETS[:2]
# The first call asks the processor for its features.
WARM_UP = bytes(64)
MARK = b"] mark\n"
REPORT = struct.Struct("<64siI")


class Failed(Exception):
    pass


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        raise Failed(done.stderr.strip())
    return done.stdout


@dataclass(frozen=True)
class Kernel:
    name: str
    code: str
    secrets: list[bytes]
    # `None` for a run that traps.
    outputs: list[bytes | None]


def prepare(name: str, source: str, entry: str) -> Kernel:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "traced.cdsl")
        file.write_text(source)
        code = run(CDSL, "build", file, "--entry", entry, "--emit", "c").replace(f"cdsl_traced_{entry}(", "KERNEL(")

        def interpreted(secret: bytes) -> bytes | None:
            try:
                printed = run(CDSL, "run", file, "--entry", entry, "--target", "interp", "--json", f"input={secret.hex()}")
            except Failed as error:
                if "E0851" not in str(error):
                    raise
                return None
            return bytes.fromhex(json.loads(printed)["outputs"]["output"])

        secrets = SECRETS_FOR_CURVES if "curve" in entry else SECRETS
        return Kernel(name, code, secrets, [interpreted(secret) for secret in secrets])


def build(kernel: Kernel, setting: str, folder: Path) -> list[str]:
    """Gives the command that runs it."""
    family, name, level = setting.split(",")
    core = CORES[name]
    clang = [CLANG, f"--target={core.triple}", *core.options.split()]
    compiler = clang if family == "clang" else [core.gcc, *core.options.split()]
    bare = ["-c", "-ffreestanding", "-fno-stack-protector", "-fno-pic", "-fno-unwind-tables"]
    (folder / "kernel.c").write_text(kernel.code)
    # A hosted build lets the compiler call the C library, but the RISC-V gcc has no headers for one.
    hosted = [] if core.triple.startswith("riscv") and family == "gcc" else ["-fbuiltin"]
    run(*compiler, level, *bare, *hosted, "-Wall", "-Wextra", "-Werror", folder / "kernel.c", "-o", folder / "kernel.o")
    run(*clang, "-O1", *bare, HERE / "start.c", "-o", folder / "start.o")
    run("ld.lld", folder / "start.o", folder / "kernel.o", "-o", folder / "program")
    return [*core.emulator.split(), "-d", "exec,nochain", str(folder / "program")]


def execute(command: list[str], secrets: list[bytes]) -> tuple[list[bytes], bytes]:
    """Gives a digest of the trace of each run, and the reports."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        assert process.stdin and process.stdout and process.stderr
        process.stdin.write(WARM_UP + b"".join(secrets))
        process.stdin.close()
        digests = [hashlib.sha1()]
        while lines := process.stderr.read(1 << 20) + process.stderr.readline():
            first, *rest = lines.split(MARK)
            digests[-1].update(first)
            digests += map(hashlib.sha1, rest)
        return [digest.digest() for digest in digests[3::2]], process.stdout.read()[REPORT.size :]


def parting(command: list[str], secrets: list[bytes]) -> str:
    """The last block that two runs have in common."""
    log = subprocess.run(command, input=WARM_UP + b"".join(secrets), capture_output=True).stderr
    first, second = (trace.splitlines() for trace in log.split(MARK)[3:6:2])
    return next((first[at - 1].decode() for at, pair in enumerate(zip(first, second)) if pair[0] != pair[1]), "the end")


def judge(kernel: Kernel, setting: str) -> str:
    """What is wrong, or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            command = build(kernel, setting, Path(folder))
        except Failed as error:
            return f"it does not build: {error!s:.600}"
        traces, printed = execute(command, kernel.secrets)
        reports = list(REPORT.iter_unpack(printed))
        if not len(traces) == len(reports) == len(kernel.secrets):
            return "it crashed"
        for secret, expected, (output, status, _) in zip(kernel.secrets, kernel.outputs, reports):
            if (output, status == 0) != (expected or bytes(64), expected is not None):
                return f"status {status} or the output is wrong for {secret.hex()}"
        for secret, trace in zip(kernel.secrets, traces):
            if trace != traces[0]:
                return f"the path depends on the secret, after {parting(command, [kernel.secrets[0], secret])}"
        return "the dead stack depends on the secret" if len({report[2] for report in reports}) > 1 else ""


def controls(kernel: Kernel) -> Iterator[tuple[Kernel, str]]:
    """The kernel with a fault put in, and what must be said of it."""
    faults = [
        ("return Hide32(0u - Hide32(bit));", 'if (bit) { __asm__ volatile("nop"); return ~0u; } return 0;', "the path"),
        ("Erase(dead, size);", "Erase(dead, 0);", "the dead stack"),
        ("#define CDSL_MULTIPLIER 16", "#define CDSL_MULTIPLIER 32", "undefined symbol"),
    ]
    for right, wrong, complaint in faults:
        yield Kernel(complaint, kernel.code.replace(right, wrong), kernel.secrets, kernel.outputs), complaint


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--full", action="store_true", help="every kernel in every setting, not a fixed sample")
    parser.add_argument("--seeds", default="0..10", metavar="A..B", help="those of the generated kernels")
    parser.add_argument("--only", default="", metavar="PATTERN", help="picks lines such as `seed 3 clang,m0,-Os`")
    options = parser.parse_args()

    library = (HERE / "library.cdsl").read_text()
    sources = {entry: (library, entry) for entry in re.findall(r"^pub (?:protect )?fn (\w+)", library, re.M)}
    sources |= {f"seed {seed}": (generate.program(seed), "kernel") for seed in range(*map(int, options.seeds.split("..")))}
    pairs = [(name, setting) for name in sources for setting in MAIN + ([] if "curve" in name else OTHER)]
    if not options.full:
        # Each kernel but the curves, and each setting, at least once.
        names = [name for name in sources if "curve" not in name]
        pairs = list(zip(itertools.cycle(names), random.Random(0).sample(MAIN + OTHER, len(MAIN + OTHER))))
    pairs = [pair for pair in pairs if re.search(options.only, " ".join(pair))]
    names = list(dict.fromkeys(["guarded", *(name for name, _ in pairs)]))

    failures = 0
    with ProcessPoolExecutor() as pool:
        kernels = dict(zip(names, pool.map(prepare, names, *zip(*(sources[name] for name in names)))))
        faults = pool.map(judge, [kernels[name] for name, _ in pairs], [setting for _, setting in pairs])
        for (name, setting), fault in zip(pairs, faults):
            print(f"{'FAILED' if fault else 'ok':6} {name} {setting}{': ' if fault else ''}{fault}", flush=True)
            failures += bool(fault)
    for faulty, complaint in controls(kernels["guarded"]):
        is_found = complaint in judge(faulty, "gcc,m0,-Os")
        print(f"{'ok' if is_found else 'FAILED':6} a fault that is put in is found: {complaint}")
        failures += not is_found
    print(f"{len(pairs)} builds, {failures} failed")
    return int(failures > 0 or not pairs)


if __name__ == "__main__":
    sys.exit(main())
