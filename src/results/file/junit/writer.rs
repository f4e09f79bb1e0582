//! The programs whose JUnit XML needs a rule of its own, and how each gives itself away.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Writer {
    #[default]
    Other,
    /// Counts passing subtests and lists none; lists each failed attempt of a rerun as a pass.
    Pytest,
    /// jest-junit lists a todo as a pass, and does not count it.
    Jest,
    /// mocha-junit-reporter counts the tests that `--grep`, `.only` and `--bail` leave out.
    Mocha,
    /// Catch2 and doctest count assertions as tests.
    CountsAssertions,
    Truegreen,
}

impl Writer {
    /// What an attribute of a suite shows. Its value is still escaped.
    pub fn shown_by(key: &str, value: &str) -> Option<Self> {
        match (key, value) {
            ("name", "pytest" | "pytest tests") => Some(Self::Pytest),
            ("name", "jest tests") => Some(Self::Jest),
            ("name", "Root Suite") => Some(Self::Mocha),
            ("hostname", "tbd") | ("doctest_version", _) => Some(Self::CountsAssertions),
            ("package", "truegreen") => Some(Self::Truegreen),
            _ => None,
        }
    }
}
