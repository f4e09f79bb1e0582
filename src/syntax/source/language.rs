use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Rust,
    Go,
    Ruby,
    Java,
}

/// A grammar's names for the kinds and the fields of its nodes, by their numbers.
pub(super) struct Names {
    kinds: Vec<String>,
    pub fields: Vec<String>,
}

impl Names {
    pub fn kind(&self, id: u16) -> &str {
        self.kinds.get(usize::from(id)).map_or("ERROR", String::as_str)
    }
}

impl Language {
    pub fn by_suffix(suffix: &str) -> Option<Self> {
        match suffix {
            "js" | "mjs" | "cjs" | "jsx" => Some(Self::JavaScript),
            "ts" | "mts" | "cts" => Some(Self::TypeScript),
            "tsx" => Some(Self::Tsx),
            "py" => Some(Self::Python),
            "rs" => Some(Self::Rust),
            "go" => Some(Self::Go),
            "rb" => Some(Self::Ruby),
            "java" => Some(Self::Java),
            _ => None,
        }
    }

    pub fn of_path(path: &str) -> Option<Self> {
        Self::by_suffix(path.rsplit('.').next()?)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::JavaScript => "JavaScript",
            Self::TypeScript | Self::Tsx => "TypeScript",
            Self::Python => "Python",
            Self::Rust => "Rust",
            Self::Go => "Go",
            Self::Ruby => "Ruby",
            Self::Java => "Java",
        }
    }

    /// JavaScript or TypeScript.
    pub fn is_script(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }

    pub(super) fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Ruby => tree_sitter_ruby::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
        }
        .into()
    }

    pub(super) fn names(self) -> &'static Names {
        static NAMES: [OnceLock<Names>; 8] = [const { OnceLock::new() }; 8];
        NAMES[self as usize].get_or_init(|| {
            let grammar = self.grammar();
            let kinds =
                (0..grammar.node_kind_count() as u16).map(|id| grammar.node_kind_for_id(id));
            let fields = (0..=grammar.field_count() as u16).map(|id| grammar.field_name_for_id(id));
            let owned = |name: Option<&str>| name.unwrap_or_default().to_owned();
            Names { kinds: kinds.map(owned).collect(), fields: fields.map(owned).collect() }
        })
    }
}
