//! The kinds of token. A token's text is found through its span.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\p{Pattern_White_Space}+")]
pub(crate) enum Token {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*", priority = 1)]
    Name,
    #[regex(r"'[A-Za-z_][A-Za-z0-9_]*")]
    Label,
    #[regex(r"b?'([^'\\\n]|\\.)'")]
    Character,
    /// Rust's keywords that mean nothing here.
    #[regex("abstract|async|await|become|box|crate|do|dyn|extern|final", priority = 3)]
    #[regex("gen|macro|mod|move|override|priv|ref|static", priority = 3)]
    #[regex("super|trait|try|typeof|unsafe|unsized|virtual|where|yield", priority = 3)]
    Reserved,

    // Only the start of each of these is matched here; the lexer finds the end.
    #[regex("[0-9]")]
    Number,
    #[regex(r#"["“”]"#)]
    String,
    #[regex(r#"(hex|b)["“”]"#)]
    Bytes,
    #[token("//")]
    LineComment,
    #[token("/*")]
    BlockComment,

    /// The name `test` before a string.
    Test,
    /// The `u` of `as u<N>`.
    CastWord,
    /// A `>` that touches a following `>` or `=`, so that `>>` can both shift and close two lists.
    JointGreater,
    /// Text that the lexer has reported.
    Invalid,
    /// Stands for a statement whose syntax error has been reported.
    BrokenStatement,

    #[token("as")]
    As,
    #[token("break")]
    Break,
    #[token("const")]
    Const,
    #[token("continue")]
    Continue,
    #[token("else")]
    Else,
    #[token("enum")]
    Enum,
    #[token("false")]
    False,
    #[token("fn")]
    Fn,
    #[token("for")]
    For,
    #[token("if")]
    If,
    #[token("impl")]
    Impl,
    #[token("in")]
    In,
    #[token("let")]
    Let,
    #[token("loop")]
    Loop,
    #[token("match")]
    Match,
    #[token("mut")]
    Mut,
    #[token("protect")]
    Protect,
    #[token("pub")]
    Pub,
    #[token("return")]
    Return,
    #[token("secret")]
    Secret,
    #[token("self")]
    SelfValue,
    #[token("Self")]
    SelfType,
    #[token("struct")]
    Struct,
    #[token("true")]
    True,
    #[token("type")]
    Type,
    #[token("use")]
    Use,
    #[token("while")]
    While,
    #[token("(")]
    OpenParenthesis,
    #[token(")")]
    CloseParenthesis,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token("::")]
    DoubleColon,
    #[token(".")]
    Dot,
    #[token("..")]
    DotDot,
    #[token("..=")]
    DotDotEqual,
    #[token("+:")]
    PlusColon,
    #[token("->")]
    Arrow,
    #[token("=>")]
    FatArrow,
    #[token("#")]
    Hash,
    #[token("#!")]
    HashBang,
    #[token("_", priority = 3)]
    Underscore,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("&")]
    Ampersand,
    #[token("|")]
    Bar,
    #[token("^")]
    Caret,
    #[token("!")]
    Bang,
    #[token("<<")]
    ShiftLeft,
    #[token("&&")]
    DoubleAmpersand,
    #[token("||")]
    DoubleBar,
    #[token("==")]
    DoubleEqual,
    #[token("!=")]
    BangEqual,
    #[token("<")]
    Less,
    #[token("<=")]
    LessEqual,
    #[token(">")]
    Greater,
    #[token("=")]
    Equal,
    #[token("+=")]
    PlusEqual,
    #[token("-=")]
    MinusEqual,
    #[token("*=")]
    StarEqual,
    #[token("/=")]
    SlashEqual,
    #[token("%=")]
    PercentEqual,
    #[token("&=")]
    AmpersandEqual,
    #[token("|=")]
    BarEqual,
    #[token("^=")]
    CaretEqual,
    #[token("<<=")]
    ShiftLeftEqual,
}

impl Token {
    /// The bracket that closes this one, if this opens one.
    pub(crate) fn closer(self) -> Option<Token> {
        match self {
            Token::OpenParenthesis => Some(Token::CloseParenthesis),
            Token::OpenBracket => Some(Token::CloseBracket),
            Token::OpenBrace => Some(Token::CloseBrace),
            _ => None,
        }
    }

    pub(crate) fn is_closer(self) -> bool {
        matches!(self, Token::CloseParenthesis | Token::CloseBracket | Token::CloseBrace)
    }
}
