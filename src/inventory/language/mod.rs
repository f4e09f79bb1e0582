//! One reader for each language. To add one, write its file and give it an arm in [`read`].

mod cmake;
pub mod go;
mod java;
mod javascript;
mod python;
mod ruby;
mod rust;
mod target;

use super::naming::Naming;
use super::reader::Reader;
use super::written::{Detail, Language, TestFile};
use crate::report::Reason;
use crate::syntax::source::{self, Tree};

/// Fills in a file from its text. Its tree is dropped before this returns.
pub fn read(
    file: TestFile,
    text: &str,
    naming: &Naming,
    detail: Detail,
) -> Result<TestFile, Reason> {
    let Some(grammar) = source::Language::of_path(&file.path) else {
        return cmake::read(file, text, naming);
    };
    let (tree, path, language) =
        (Tree::parse(&file.path, text, grammar)?, file.path.clone(), file.language);
    let reader = |dialect| Reader::new(&tree, file.clone(), dialect, detail);
    Ok(match language {
        Language::Python => python::read(reader(&python::DIALECT), &naming.python(&path)),
        Language::JavaScript => javascript::read(reader(&javascript::DIALECT)),
        Language::Rust => {
            TestFile { program: naming.rust_program(&path), ..rust::read(reader(&rust::DIALECT)) }
        }
        Language::Go => {
            TestFile { module: naming.go_package(&path), ..go::read(reader(&go::DIALECT)) }
        }
        Language::Ruby => ruby::read(reader(&ruby::DIALECT)),
        Language::Java => java::read(reader(&java::DIALECT)),
        Language::CMake => return cmake::read(file, text, naming),
    })
}
