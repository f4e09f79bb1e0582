//! Valid syntax that the grammars lack. It is overwritten, at equal length, with syntax that they
//! have. The tree's nodes still give the real text.

use std::sync::OnceLock;

use regex::bytes::Regex;

use super::language::Language;

enum Filler {
    Blank,
    /// An identifier.
    Name,
    /// Padded with spaces.
    Text(&'static str),
    /// What was there, for an exception to an earlier gap.
    Original,
}
use Filler::{Blank, Name, Original, Text};

/// The first group is overwritten.
type Gap = (&'static str, Filler);

const SCRIPT: &[Gap] = &[
    // `mock<typeof import("x")>()`
    (r#"\b(import\(\s*(?:'[^'"\n]*'|"[^'"\n]*")\s*,?\s*\))"#, Text("T")),
    (r"\bexport\s+(type)\s+\*", Blank),
    (r"\bimport\s+(defer|source)\s+[*\w]+\s+(?:as|from)\b", Blank),
    (r#"['"]\s+((?:with|assert)\s*\{[^{}]*\})"#, Blank),
    (r"[<,]\s*(in\s+out|in|out)\s+\w+\s*(?:[,>=]|extends)", Blank),
    (r"\babstract\s+(override)\b", Blank),
    (r"\b(accessor)[ \t]+[#\w]", Blank),
    (r"\b((?:await\s+)?using)\s+\w+\s*(?:[=:]|of\b)", Text("let")),
    // Words that are keywords only in some places.
    (r"\b(using|accessor)\s*[^\w\s#]", Name),
    (r"\b(unique|keyof|infer|readonly|asserts)\s*[.;)]", Name),
    (r"\b(abstract)[?!]?\s*:", Name),
    (r"\b(type)\s+extends\b", Name),
    (r"\(\s*(any|boolean|number|object|string|symbol|unknown)\s*\)\s*=>", Name),
    // After a member with no `;`, one whose name starts like an operator.
    (r"(?m)^\s*(in)(?:stanceof)?(?:[_\d$]\w*)?\??\s*:", Name),
    // `Mock<<T>(value: T) => T>`
    (r"\w<(<[A-Z][^<>()\n]*>)\(", Blank),
    // `@(field.text())`
    (r"(?m)^\s*@(\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*\))*\))*\))", Text("d")),
    // sql<{ id: number }>`...`
    (r"\w(<\s*\{[^`]*?\}[\s\[\]]*>)`", Blank),
    // A tagged template may hold any escape, and any string a NUL.
    (r"(\\[ux]|\x00)", Name),
    // JSX may have an `&` that starts no entity. Anywhere else, `|` fits as well.
    (r"(?-u:[^&])(&)(?-u:[^&])", Text("|")),
];

const PYTHON: &[Gap] = &[
    // `class Box[T = int]`
    (r"\b(?:class|def|type)\s+\w+(\[[^\n]*=[^\n]*?\])\s*[(:=]", Blank),
    // `grid: int[:, ::1]`
    (r"\w\[([ ,\d]*:[ ,:\d]*)\]", Name),
    // `f"{title:=^{width}}"`
    (r"\{[\w.]+:(=)[<>^]", Blank),
];

const RUST: &[Gap] = &[
    // `unsafe extern "C" { pub safe fn abs(); }`
    (r"\b(safe)\s+(?:fn|static)\b", Blank),
    // Tokens that only a macro takes.
    (r"(~)", Blank),
    (r"[^\w$](\$)\s*[^\w\s(]", Blank),
    // Words that are keywords only in some places or editions.
    (r"\b(str|bool|char|[iuf]\d+)!\s*[\[({]", Name),
    (r"&(raw)\s*[^\w\s]", Name),
    (r"\b(try|async|dyn)\s*[!.,;)]", Name),
];

const GO: &[Gap] = &[
    // `new(1)` takes a value since Go 1.26, and a variable may have either name.
    (r"\b(new|make)\(", Name),
    // Only they take a type that is no expression.
    (r"\b(make)\(\s*(?:\[|<-|(?:map|chan)\b)", Original),
    (r"\b(new)\([\s*]*(?:\[|<-|(?:map|chan|func)\b)[^{}\n]*\)", Original),
    (r"\b(new)\([^(){}\n]*\b(?:struct|interface)\b", Original),
];

const JAVA: &[Gap] = &[
    // `String @Nullable ... names`
    (r"(@\w+)\s*\.\.\.", Blank),
    (r"\bimport\s+(module)\s+\w", Blank),
];

const RUBY: &[Gap] = &[];

type Compiled = Vec<(Regex, &'static Filler)>;

pub fn bridge(text: &str, language: Language) -> Vec<u8> {
    static COMPILED: [OnceLock<Compiled>; 8] = [const { OnceLock::new() }; 8];
    let gaps = COMPILED[language as usize].get_or_init(|| {
        compile(match language {
            Language::JavaScript | Language::TypeScript | Language::Tsx => SCRIPT,
            Language::Python => PYTHON,
            Language::Rust => RUST,
            Language::Go => GO,
            Language::Ruby => RUBY,
            Language::Java => JAVA,
        })
    });
    let mut bridged = text.as_bytes().to_vec();
    for (gap, filler) in gaps {
        // What follows one group may be what comes before the next.
        let mut from = 0;
        while let Some(found) = gap.captures_at(text.as_bytes(), from).and_then(|it| it.get(1)) {
            filler.fill(&mut bridged[found.range()], found.as_bytes());
            from = found.end();
        }
    }
    bridged
}

fn compile(gaps: &'static [Gap]) -> Compiled {
    gaps.iter().filter_map(|(gap, filler)| Some((Regex::new(gap).ok()?, filler))).collect()
}

impl Filler {
    fn fill(&self, bytes: &mut [u8], original: &[u8]) {
        if matches!(self, Original) {
            return bytes.copy_from_slice(original);
        }
        // Line breaks stay, so that an error is still found on its line.
        let padding = if matches!(self, Name) { b'_' } else { b' ' };
        bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = padding);
        if let Text(text) = self {
            bytes.iter_mut().zip(text.bytes()).for_each(|(byte, new)| *byte = new);
        }
    }
}

#[test]
fn every_pattern_compiles() {
    for gaps in [SCRIPT, PYTHON, RUST, GO, JAVA, RUBY] {
        assert_eq!(compile(gaps).len(), gaps.len());
    }
}
