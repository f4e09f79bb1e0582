//! The one model of how a status flows through a shell script, whichever host runs it.
//!
//! `judgement` first works out which variables, files and branches decide an exit code. `tracer`
//! then follows the failure of each check, until it ends the script, is judged, or is lost.

mod branches;
mod commands;
mod graph;
mod jobs;
mod judgement;
mod libraries;
mod loops;
mod options;
mod pipelines;
mod shapes;
mod statements;
mod subshells;
#[cfg(test)]
mod tests;
mod tracer;
mod uses;

use std::collections::BTreeSet;

use super::check::{Basis, Check};
use crate::command::Invocation;
use crate::syntax::expression::Expression;
use crate::syntax::name::has_word;
use crate::syntax::shell::{self, Dialect, SyntaxError, Tree};
use crate::syntax::{Excerpt, Span};
pub use judgement::file_names;
pub use libraries::{Libraries, Library};
pub use options::Options;

/// One start of a shell.
pub struct Script<'a> {
    pub excerpt: &'a Excerpt,
    pub dialect: Dialect,
    pub options: Options,
    /// The name of its step, target or file.
    pub label: &'a str,
    /// The `id` under which later steps find its outputs.
    pub step: Option<&'a str>,
    /// The path of the file that has it.
    pub file: &'a str,
    pub libraries: &'a Libraries<'a>,
}

/// What decides an exit code: `$VARIABLE`, a file's name, or a context such as `steps.a.outcome`.
pub type Judged = BTreeSet<String>;

/// The contexts of an expression that may hold a result. `env.NAME` is `$NAME`, as in a script.
pub fn judged_contexts(expression: &Expression) -> Vec<String> {
    let named =
        expression.contexts().filter_map(|path| match path.split_once('.').unwrap_or((path, "")) {
            ("env", name) => Some(format!("${name}")),
            ("needs" | "steps", _) => Some(path.to_owned()),
            _ => None,
        });
    named.collect()
}

/// What became of the checks of a script. Its spans are those of the host file.
#[derive(Default)]
pub struct Trace {
    /// The name of its step, target or file.
    pub label: String,
    pub losses: Vec<Loss>,
    pub calls: Vec<Call>,
    /// A check whose failure becomes the script's own.
    pub failure: Option<Failure>,
    pub judged: Vec<String>,
    /// Whether it has a test or an `exit` that can fail it.
    pub can_refuse: bool,
    /// Whether it ends in `exit 1` or the like.
    pub always_fails: bool,
    /// Whether it does more than print and compare.
    pub does_work: bool,
}

#[derive(Clone)]
pub struct Failure {
    pub check: Check,
    pub span: Span,
}

/// A failure that nothing judges.
pub struct Loss {
    /// The check, or whatever else has failed.
    pub what: String,
    pub span: Span,
    pub cause: Cause,
    /// Where the cause is written.
    pub by: Span,
    pub basis: Basis,
    /// A slip of the shell may also lose the status or count of other work.
    pub is_of_check: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Pipe,
    /// One that counts or captures what the check prints.
    PipeForValue,
    Fallback,
    FallbackSavesInVain,
    PrintingBranch,
    NoFailingBranch,
    ExitTrap,
    MakePrefix,
    AfterScript,
    WindowsShell,
    LaterCommand,
    NextTurn,
    SavedInVain,
    SavedOver,
    Declaration,
    ReadAfterDeclaration,
    ReadAfterPrinting,
    ReadAfterNegation,
    Negation,
    AndList,
    Condition,
    RetriesRunOut,
    Background,
    SubshellVariable,
    BareExit,
    Cancelled,
    ChildPipeline,
    ComposeUp,
}

impl Loss {
    pub fn new(what: &str, span: Span, cause: Cause, by: Span) -> Self {
        Self { what: what.to_owned(), span, cause, by, basis: Basis::Plain, is_of_check: true }
    }
}

impl Failure {
    pub fn lost(&self, cause: Cause, by: Span) -> Loss {
        Loss {
            basis: self.check.basis,
            ..Loss::new(&self.check.name, self.span.clone(), cause, by)
        }
    }
}

/// A command that does more than print.
pub struct Call {
    pub span: Span,
    pub words: Vec<String>,
    pub check: Option<Check>,
    /// The name of the step, target or file, and that of the function, that it is in.
    pub label: String,
    /// Where `cd` has led since its script started.
    pub folder: String,
    pub options: Options,
    pub output: Output,
    pub is_output_judged: bool,
    pub status: StatusUse,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Shown,
    Discarded,
    /// It goes to a variable, a file or another program.
    Kept,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StatusUse {
    Decides,
    /// It says whether to try again.
    Polls,
    Dropped,
    /// Nobody wants it, as in an argument, or on the way to `exit 1`.
    Moot,
}

impl Call {
    pub fn word_list(&self) -> Vec<&str> {
        self.words.iter().map(String::as_str).collect()
    }

    pub fn invocation(&self) -> Invocation<'_> {
        Invocation::new(&self.word_list())
    }

    /// The command in its `-exec`, if it is a `find`. With `;`, that decides nothing.
    pub fn run_by_find(&self) -> Option<Self> {
        let start = self.words.iter().position(|word| word == "-exec" || word == "-execdir")?;
        let end = start + self.words[start..].iter().position(|word| word == ";" || word == "+")?;
        let words: Vec<_> = self.words[start + 1..end].iter().map(String::as_str).collect();
        let words = match words[..] {
            ["sh" | "bash", "-c", script, ..] if !script.contains("||") => {
                script.split_whitespace().collect()
            }
            _ => words,
        };
        (self.invocation().program == "find").then(|| Self {
            check: Invocation::new(&words).check(),
            words: words.into_iter().map(String::from).collect(),
            status: if self.words[end] == ";" { StatusUse::Dropped } else { self.status },
            span: self.span.clone(),
            label: self.label.clone(),
            folder: self.folder.clone(),
            ..*self
        })
    }

    /// The last thing that it is given.
    pub fn subject(&self) -> Option<&str> {
        self.invocation().bare_words().last()
    }

    /// Whether it runs hooks that rewrite files, and that fail to say that they did.
    pub fn runs_hooks(&self) -> bool {
        let name = self.check.as_ref().map_or("", |check| &check.name);
        name.starts_with("pre-commit") || name.starts_with("prek")
    }

    /// Whether it runs again the tests that have just failed.
    pub fn reruns_failures(&self) -> bool {
        self.words.iter().any(|word| matches!(&**word, "--lf" | "--last-failed" | "--rerun-failed"))
    }

    /// Whether it compares, commits or proposes what has changed in the work tree.
    pub fn takes_up_changes(&self) -> bool {
        const WORDS: &str = "diff status commit dirty changes changed autofix suggester pull";
        !self.runs_hooks() && self.words.iter().any(|word| has_word(word, WORDS))
    }
}

/// `later` is what the scripts after this one judge.
pub fn trace(script: &Script<'_>, later: &Judged) -> Result<Trace, SyntaxError> {
    let excerpt = script.excerpt;
    let whole = 0..excerpt.text.len();
    let tree = shell::parse(&excerpt.text, whole, script.dialect).map_err(|error| match error {
        SyntaxError::Invalid { at, cause } => {
            SyntaxError::Invalid { at: excerpt.locate(&(at..at)).start, cause }
        }
        SyntaxError::TooDeep => error,
    })?;
    Ok(trace_tree(script, &tree, later))
}

/// The same for a script that has been parsed.
pub fn trace_tree(script: &Script<'_>, tree: &Tree<'_>, later: &Judged) -> Trace {
    let mut trace = tracer::run(script, tree, later);
    let losses = trace.losses.iter_mut().flat_map(|loss| [&mut loss.span, &mut loss.by]);
    let calls = trace.calls.iter_mut().map(|call| &mut call.span);
    for span in losses.chain(calls).chain(trace.failure.iter_mut().map(|it| &mut it.span)) {
        *span = script.excerpt.locate(span);
    }
    trace
}
