//! `go test`.

mod constraint;
mod functions;
mod guard;
mod package;

use crate::inventory::condition::Condition;
use crate::inventory::reader::{Reader, Scope};
use crate::inventory::written::{Name, Standing, TestFile};
pub use functions::DIALECT;
pub use guard::GoRun;
pub use package::surely_ran;

pub fn read(mut reader: Reader<'_>) -> TestFile {
    let mut scope = Scope::default();
    for constraint in constraint::of(&reader.file.path, reader.source.text()) {
        constraint.target.tags().into_iter().for_each(|tag| scope.tag(tag));
        let (question, line) = (constraint.text, constraint.line);
        let condition =
            |cause| Condition { cause, question, reason: String::new(), line, removes: true };
        scope.add(constraint.target.cause().map(condition));
    }
    for function in reader.source.root.children().filter(|it| it.is_function()) {
        if let Some(name) = function.field("name").filter(|_| functions::is_test(function)) {
            // A method runs as a subtest, if a suite's runner is given its type.
            let is_method = function.kind() == "method_declaration";
            let scope =
                scope.lowered_to(if is_method { Standing::Shared } else { Standing::Direct });
            reader.add(Name::literal(name.text()), name, function.span(), Some(function), scope);
        }
    }
    reader.finish()
}
