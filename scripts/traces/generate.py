"""Writes kernels that put secrets through every kind of operation, and through the idioms of masks."""

import random

WORDS = ["u1", "u5", "u8", "u16", "u31", "u32", "u32", "u33", "u48", "u64", "u64", "u65", "u128", "u200"]
SIGNED = ["i8", "i16", "i32", "i64"]
FLOATS = ["f32", "f64"]
FIELDS = {"Small": "u12", "Long": "u61", "Wide": "u130", "Binary": "u71"}

HEAD = """type Small = prime_field(3329);
type Long = prime_field((1 << 61) - 1);
type Wide = prime_field((1 << 130) - 5);
type Binary = binary_field(71, 6, 0);
const BYTES: [u8; 256] = [for i in 0..256 => (i * i * 7 + i * 29 + 3) as u8];
const NIBBLES: [u4; 16] = [for i in 0..16 => (i * 11 + 5) as u4];
const MIX: [[u8; 2]; 2] = [[2, 3], [0x8d, 1]];
"""

# In a form, a, b and c are values of type T; n is a count; p is a bool; k is below the width, and top is its last bit.
ON_INTEGERS = [
    "{a} + {b}", "{a} - {b}", "{a} * {b}", "{a} ^ {b}", "{a} & {b}", "{a} | !{b}", "-{a}", "{a} + {a} + {a}",
    "{a} + ({a} << {k})", "{a} << {n}", "{a} >> {n}", "{a} >> {k}", "min({a}, {b})", "max({a}, {b})",
    "select({p}, {a}, {b})", "select({p}, {a}, 0)", "{p} as {T}", "{p} as {T} * {a}", "-({p} as {T}) & {a}",
    "({p} as {T} - 1) & {a} | {b}", "{a} ^ (({a} ^ {b}) & -({c} & 1))", "{a} + ({b} & -({c} >> {k} & 1))",
    "(({a} | -{a}) >> {top}) & {b}", "((({a} ^ {b}) - 1) >> {top}) * {c}", "({a} - {b}) + (({a} - {b}) >> {top} & {c})",
    "({a} | !1) + 1 & {b}", "({a} << {top} >> {top}) & {b}", "({a} ^ ({a} >> {top})) - ({a} >> {top})",
]
ON_WORDS = [
    "rotl({a}, {n})", "rotr({a}, {n})", "rotl({a}, {k})", "reverse_bits({a})", "count_ones({a}) as {T}",
    "leading_zeros({a}) as {T}", "(mul_wide({a}, {b}) >> {k}) as {T}", "(clmul({a}, {b}) >> {k}) as {T}",
    "mul_mod({a} as u32, {b} as u32, 65537) as {T}", "add_mod({a} as u64, {b} as u64, 0xffffffff00000001) as {T}",
    "sub_mod({a} as u16, {b} as u16, 3329) as {T}", "sbox(BYTES, {a} as u16) as {T}", "sbox(NIBBLES, {a} as u32) as {T}",
    "gf_matrix(MIX, 0x11b, {a} as u32) as {T}", "swap_bytes({a} as u64) as {T}", "swap_bytes({a} as u32) as {T}",
    "(({a} as u32 as u64 + {b} as u32 as u64) >> 32) as {T}", "(({a} as u32 as u64 - {b} as u32 as u64) >> 32) as {T} & {c}",
    "({a} as i8 >> 7) as {T} & {b}", "({a} as i16 << 15 >> 15) as {T} & {b}", "{a} ^ (({a} ^ {b}) & ({c} as i64 >> 63) as {T})",
]
ON_SIGNED = ["abs({a})", "max({a}, 0)", "{a} as i8 as {T} * {b} as i16 as {T}"]
ON_FLOATS = [
    "{a} + {b}", "{a} - {b}", "{a} * {b}", "{a} * 1e30 * {b} * 1e30", "-{a}", "abs({a})", "sqrt({a})", "min({a}, {b})", "max({a}, {b})",
    "select({p}, {a}, {b})", "{a} * 1e-30 * 1e-12 * {b}", "{a} * {b} + {c}",
    "(complex({a} as f32, {b} as f32) * complex({c} as f32, 0.5) - conj(complex({b} as f32, {a} as f32))).im as {T}",
]
ON_FIELDS = ["{a} + {b}", "{a} - {b}", "{a} * {b}", "-{a}", "pow({a}, 5)", "select({p}, {a}, {b})"]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.types = self.random.sample(WORDS, 3) + [self.random.choice(SIGNED), "u64"]
        self.types += self.random.choice([[], [], FLOATS, [self.random.choice(list(FIELDS))]])
        self.variables: list[tuple[str, str]] = []

    def value(self, ty: str) -> str:
        """One of the last few variables, or some of the input, as a `ty`."""
        if not self.variables or self.random.random() < 0.3:
            start = self.random.randrange(32)
            name, source = f"pack_le(input[{start} +: 32])", "u256"
        else:
            name, source = self.random.choice(self.variables[-8:])
        steps = [FIELDS[source]] if source in FIELDS else []
        steps += ["u128"] if ty in FIELDS else ["i32"] if ty in FLOATS and source == "u256" else []
        return name if source == ty else f"({' as '.join([name, *steps, ty])})"

    def condition(self) -> str:
        ty = self.random.choice(self.types)
        operator = self.random.choice(["==", "!="] + ([] if ty in FIELDS else ["<", "<=", ">", ">="]))
        return f"({self.value(ty)} {operator} {self.value(ty)})"

    def expression(self, ty: str) -> str:
        if ty in FIELDS or ty in FLOATS:
            forms, width = ON_FIELDS if ty in FIELDS else ON_FLOATS, 1
        else:
            forms, width = ON_INTEGERS + (ON_SIGNED if ty in SIGNED else ON_WORDS), int(ty[1:])
        a, b, c = (self.value(ty) for _ in range(3))
        count = self.value(self.random.choice(["u3", "u6", "u8"]))
        shift = self.random.randrange(width)
        return self.random.choice(forms).format(a=a, b=b, c=c, n=count, p=self.condition(), k=shift, top=width - 1, T=ty)

    def statement(self) -> str:
        ty, name = self.random.choice(self.types), f"v{len(self.variables)}"
        text = f"let mut {name}: {ty} = {self.expression(ty)};\n"
        self.variables.append((name, ty))
        kind = self.random.random()
        if kind < 0.15:
            text += f"#[no_unroll] for _ in 0..5 {{ {name} = {name} + ({self.expression(ty)}); }}\n"
        elif kind < 0.3:
            # A mask that waits in memory, and is then used in a loop.
            text += f"let mut {name}s = [{name}, {self.expression(ty)}, {self.value(ty)}];\n"
            combined = "*" if ty in FIELDS or ty in FLOATS else "&"
            text += f"#[no_unroll] for i in 1..3 {{ {name}s[i] = {name}s[i - 1] {combined} {self.value(ty)}; }}\n"
            text += f"{name} = {name}s[2];\n"
        seen = f"{name} as {FIELDS[ty]}" if ty in FIELDS else f"({name} * 256.0) as i64" if ty in FLOATS else name
        place = f"output[{self.random.randrange(57)} +: 8]"
        return text + f"{place} = unpack_le::<8>(pack_le({place}) ^ {seen} as u64);\n"


def program(seed: int) -> str:
    writer = Writer(seed)
    body = "".join(writer.statement() for _ in range(30))
    return f"{HEAD}pub fn kernel(secret input: &[u8; 64], output: &mut [u8; 64]) {{\n{body}}}\n"
