//! The table of diagnostic codes. A released code keeps its number and its meaning.

use super::Severity;

macro_rules! codes {
    ($($number:ident $name:ident $title:literal,)*) => {
        /// What kind of mistake a diagnostic reports. Numbers that start with `W` are warnings.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Code {
            $(#[doc = $title] $name,)*
        }

        impl Code {
            pub(crate) const ALL: &[Code] = &[$(Code::$name,)*];

            /// The stable name that users see, such as `E0301`.
            pub(crate) fn number(self) -> &'static str {
                match self {
                    $(Code::$name => stringify!($number),)*
                }
            }

            pub(crate) fn title(self) -> &'static str {
                match self {
                    $(Code::$name => $title,)*
                }
            }
        }
    };
}

codes! {
    // E01xx: syntax.
    E0101 InvalidCharacter "a character that is no part of the language",
    E0102 Unterminated "a comment or string that never ends",
    E0103 InvalidLiteral "a malformed literal",
    E0104 UnexpectedToken "a syntax error",
    E0105 ReservedWord "a reserved word",
    E0106 InvalidAttribute "an unknown or misplaced attribute",
    E0107 UnbalancedBracket "a bracket without its partner",
    E0108 Unformatted "a file that `cdsl fmt` would change",

    // E02xx: names and modules.
    E0201 UnknownName "a name that is not defined",
    E0202 DuplicateName "a name that is defined twice",
    E0203 ModuleNotFound "a module that cannot be loaded",
    E0204 PrivateItem "an item that its module does not export",
    E0205 CyclicImport "modules that import each other",
    E0206 CyclicDefinition "a constant or type that depends on itself",
    E0207 Recursion "a function that calls itself",
    E0208 WrongKindOfName "a name of the wrong kind",
    E0209 UnknownField "a field or method that the type lacks",

    // E03xx: types.
    E0301 TypeMismatch "a value of the wrong type",
    E0302 UnknownLiteralType "a literal whose type nothing gives",
    E0303 LiteralOutOfRange "a literal that does not fit its type",
    E0304 InvalidOperand "an operator on a type that lacks it",
    E0305 InvalidCast "a conversion that `as` does not make",
    E0306 ArgumentCount "a call with too many or too few arguments",
    E0307 GenericArguments "generic arguments that are wrong or cannot be inferred",
    E0308 InvalidType "a type that cannot exist",
    E0309 InvalidModulus "a modulus that does not make a field",
    E0310 MissingField "a struct literal that leaves a field out",
    E0311 InvalidPattern "a pattern that does not fit its value",
    E0312 NonExhaustiveMatch "a `match` that misses some values",
    E0313 InvalidBuiltinArgument "an argument that a built-in function does not take",
    E0314 OutOfBounds "a constant index or range outside its value",
    E0315 DroppedVerdict "a verdict that nothing reads",
    E0316 UnmarkedVerdict "a verdict that is handed on as a plain `bool`",
    W0301 UnusedValue "a value that is computed and then dropped",

    // E04xx: references and control flow.
    E0401 NotMutable "a write to something immutable",
    E0402 NotAssignable "an assignment to something that is not a place",
    E0403 MisplacedReference "a reference or slice where only a value may stand",
    E0404 OverlappingReferences "a `&mut` argument that overlaps another reference",
    E0405 FrozenSlice "a write to a slice while a loop runs over it",
    E0406 MisplacedJump "a `break`, `continue` or `return` with nothing to leave",
    E0407 InvalidRange "a range or loop head of the wrong form",
    E0408 MisplacedAssumption "an `assume` outside a property",

    // E05xx: constants, limits, `protect` and `secret`.
    E0501 NotConstant "a run-time value where a constant is needed",
    E0502 ConstantTrapped "a trap while a constant is evaluated",
    E0503 CompileTimeOnly "a compile-time function reached at run time",
    E0504 LimitExceeded "a program past one of the compiler's limits",
    E0505 InvalidProtect "a malformed `protect` option",
    E0507 SecretLeak "a secret that decides a branch, an address or a division",
    W0501 RepeatedCheck "a check that is written twice, and compiled once",

    // E06xx: machine files.
    E0601 InvalidMachine "a malformed machine file",
    E0602 UnknownMachineName "a key or name that the machine file does not have",
    E0603 UnusableMachine "a machine that lacks what every program needs",
    E0604 UnknownTarget "a target that is neither built in nor a file",

    // E07xx: assembly.
    E0701 AssemblySyntax "a syntax error in assembly",
    E0702 UnknownAssemblyName "a name that neither the assembly nor its machine defines",
    E0703 DuplicateAssemblyName "a label, page or directive that is given twice",
    E0704 WrongMachine "assembly or an image for another machine",
    E0705 WrongClusters "an operation on clusters that cannot run it",
    E0706 BadOperands "operands that the operation does not take",
    E0707 WrongFile "a register in a file that the operand does not allow",
    E0708 BadImmediate "an immediate that the instruction cannot hold",
    E0709 ForeignWrite "a write to another cluster's file",
    E0710 BadPage "a missing or unsuitable configuration page",
    E0711 SlotsExceeded "more instructions than slots",
    E0712 UnitBusy "a unit that is not free",
    E0713 ReadPortsExceeded "more reads than read ports",
    E0714 WritePortsExceeded "more results than write ports",
    E0715 DoubleWrite "two writes to one place",
    E0716 BadControl "control that has nowhere to go",
    E0717 DoesNotFit "more code or data than memory holds",
    E0718 UnwrittenRegister "a read of a register that was never written",
    E0719 ForeignRead "a read of a file that serves only another cluster",
    E0720 BadPair "two registers that are not an aligned pair",
    E0721 InvalidImage "a binary image that is cut, damaged or of another version",

    // E08xx: building and running.
    E0801 NoFloatingPoint "floating point on a machine that has none",
    E0802 NoCCompiler "a C compiler that is missing or fails",
    E0803 NoVerilog "a custom instruction that has no Verilog",
    E0804 NoVerilator "a Verilator that is missing or fails",
    E0851 Trapped "a kernel that trapped",
    E0852 Crashed "a kernel that crashed the machine",
    E0853 OutOfCycles "a kernel that did not stop",
    E0854 NoKernel "a kernel that is missing or ambiguous",
    E0855 NoTests "a test run with nothing to run",
    E0856 WrongUsage "a wrong command line",
    E0857 MissingTrap "a test that should trap and does not",
    E0858 NoInput "a property whose assumptions admit no input",
    E0859 Unproved "a claim that is neither proved nor refuted",
    E0860 WrongAssembly "assembly that does not compute what its source does",
    E0899 CompilerFault "a fault in the compiler itself",

    // E09xx: values and files.
    E0901 UnreadableFile "a file that cannot be read",
    E0902 NotUtf8 "a file that is not UTF-8",
    E0903 FileTooLarge "a file past the size limit",
    E0904 UnwritableFile "a file that cannot be written",
    E0905 WrongArguments "arguments that do not match the kernel's parameters",
    E0906 InvalidValue "a value that does not fit its parameter",
    E0907 InvalidVectors "a malformed known-answer file",
    E0908 MissingVectors "a field or section that the known-answer file lacks",
    E0909 WrongAnswer "a kernel that disagrees with a known answer",
    E0920 InvalidShards "files that do not make one fault campaign",
    W0901 SkippedRecords "records that do not suit the kernel",
}

impl Code {
    pub(crate) fn severity(self) -> Severity {
        if self.number().starts_with('W') { Severity::Warning } else { Severity::Error }
    }
}

#[test]
fn no_two_codes_share_a_number() {
    let numbers: std::collections::BTreeSet<_> = Code::ALL.iter().map(|code| code.number()).collect();
    assert_eq!(numbers.len(), Code::ALL.len());
}
