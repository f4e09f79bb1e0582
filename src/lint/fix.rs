//! `--fix`: the edits that can fail nothing but the check whose failure was lost.
//!
//! A fix changes one place and keeps every other byte. A file is replaced whole or not at all.

use std::collections::BTreeMap;
use std::fs;
use std::io;

use super::items::{Edit, Found};
use super::parsed::{Content, Parsed};
use super::rule::{CONSTANT_CONDITION, CURL_NO_FAIL, FOCUSED_TEST, PIPE_STATUS};
use crate::command::Invocation;
use crate::command::programs::{is_printer, shebang};
use crate::process::Context;
use crate::report::words::counted;
use crate::report::{Ledger, Status};
use crate::syntax::name::is_in;
use crate::syntax::shell::{self, Node, NodeKind, Word};
use crate::syntax::{Excerpt, Span};
use crate::tree::{OutFile, undelivered};
use crate::workflow::Work;

/// Gives each finding of a file its fix, if it has one that is certain.
pub fn propose(parsed: &Parsed<'_>, findings: &mut [Found], may_be_sourced: bool) {
    for found in findings.iter_mut() {
        let (rule, at) = (found.item.rule.as_deref().unwrap_or_default(), found.at);
        let code = parsed.file.text[at..].lines().next().unwrap_or_default();
        let edit = match rule {
            _ if rule == FOCUSED_TEST.id => focus(code).map(|span| (span, "")),
            _ if rule == CURL_NO_FAIL.id => code.starts_with("curl ").then_some((4..4, " --fail")),
            _ if rule == CONSTANT_CONDITION.id && has_only_a_line_break(parsed, at) => {
                block_header(code).map(|end| (end..end, "-"))
            }
            _ => None,
        };
        found.fix = edit.map(|(span, text)| Edit {
            start: at + span.start,
            end: at + span.end,
            text: text.to_owned(),
        });
    }
    if !may_be_sourced {
        turn_on_pipefail(parsed, findings);
    }
}

/// The `.only` of the call that starts here, or the `f` of `fit` and `fdescribe`.
fn focus(code: &str) -> Option<Span> {
    let callee = code.split(|c: char| !c.is_ascii_alphabetic() && c != '.').next()?;
    let only = format!("{callee}.").find(".only.").map(|at| at..at + ".only".len());
    only.or(is_in("fit fdescribe", callee.split('.').next()?).then_some(0..1))
}

/// Whether the condition that starts here is one whole expression, but for its last line break.
fn has_only_a_line_break(parsed: &Parsed<'_>, at: usize) -> bool {
    let jobs = parsed.workflow().into_iter().flat_map(|it| &it.jobs);
    jobs.flat_map(|job| job.steps.iter().map(|it| &it.condition).chain([&job.condition]))
        .flatten()
        .find(|it| it.span.start == at)
        .is_some_and(|it| !it.has_outer_text && it.text.ends_with("}}\n") && !it.is(false))
}

/// Where the `|` or `>` of `if: |` ends.
fn block_header(code: &str) -> Option<usize> {
    let header = code.split(" #").next()?.trim_end();
    matches!(header.strip_prefix("if:")?.trim(), "|" | ">").then_some(header.len())
}

fn turn_on_pipefail(parsed: &Parsed<'_>, findings: &mut [Found]) {
    let text = parsed.file.text;
    let mut pipes: BTreeMap<_, _> = findings
        .iter_mut()
        .filter(|it| it.item.rule.as_deref() == Some(PIPE_STATUS.id))
        .map(|it| (it.at, it))
        .collect();
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut offer = |script: &Node<'_>, excerpt: &Excerpt, at: usize, line: String| {
        let is_lost = |stage: &Span| pipes.contains_key(&excerpt.locate(stage).start);
        for stage in mended_by_pipefail(script, &is_lost).unwrap_or_default() {
            if let Some(found) = pipes.get_mut(&excerpt.locate(&stage).start) {
                found.fix = Some(Edit { start: at, end: at, text: format!("{line_end}{line}") });
            }
        }
    };
    let end_of_line = |at: usize| text[at..].find(['\r', '\n']).map_or(text.len(), |end| at + end);
    match &parsed.content {
        Content::Shell(tree, _) if shebang(text).is_some_and(|(shell, _)| shell == "bash") => {
            let first = tree.root.statements().first().map_or(0, |it| it.span.start);
            let at = end_of_line(text[..first].trim_end().len());
            offer(&tree.root, &Excerpt::whole(text), at, "set -o pipefail".to_owned());
        }
        Content::Ci(workflow) => {
            let steps = || workflow.jobs.iter().flat_map(|job| &job.steps);
            let scripts = steps()
                .filter_map(|it| if let Work::Script(it) = &it.work { Some(it) } else { None });
            // An alias may give the step to a job with another shell.
            let mut uses = BTreeMap::<_, Vec<_>>::new();
            scripts.for_each(|it| {
                uses.entry(it.lines.first().map(|it| it.range().start)).or_default().push(it)
            });
            for script in uses.values().filter(|all| all.len() == 1).map(|all| all[0]) {
                let (Some(key), [code]) = (&script.plain_key, &script.lines[..]) else { continue };
                let before = text[..key.start].rsplit('\n').next().unwrap_or_default();
                let excerpt = script.excerpt(text);
                if before.chars().all(|c| c == ' ' || c == '-')
                    && code.range().start > key.start
                    && !is_in_braces(&text[..key.start])
                    && let Ok(tree) =
                        shell::parse(&excerpt.text, 0..excerpt.text.len(), script.dialect)
                {
                    let at = end_of_line(text[..code.range().end].trim_end().len());
                    offer(
                        &tree.root,
                        &excerpt,
                        at,
                        format!("{}shell: bash", " ".repeat(before.len())),
                    );
                }
            }
        }
        _ => {}
    }
}

/// Whether a key that starts its line goes on with a `{ ... }` of the line before.
fn is_in_braces(before: &str) -> bool {
    before.trim_end().ends_with(['{', ','])
}

/// The first stages of a script's pipes, unless pipefail could change more than their fate.
fn mended_by_pipefail(script: &Node<'_>, is_lost: &dyn Fn(&Span) -> bool) -> Option<Vec<Span>> {
    let mut mended = Vec::new();
    for node in script.walk() {
        for inner in node.words().flat_map(Word::scripts) {
            mended.extend(mended_by_pipefail(inner, is_lost)?);
        }
        match &node.kind {
            NodeKind::Pipeline(stages) => {
                let (first, rest) = stages.split_first()?;
                let only_prints = first.simple().is_some_and(|it| is_printer(it.name()));
                if !rest.iter().all(reads_all) || !(only_prints || is_lost(&first.span)) {
                    return None;
                }
                mended.push(first.span.clone());
            }
            NodeKind::Simple(command) if is_in("source . eval", command.name()) => return None,
            NodeKind::Simple(command) if command.words.iter().any(|it| it.text == "pipefail") => {
                return None;
            }
            _ => {}
        }
    }
    Some(mended)
}

/// Whether it takes all of its input, and succeeds whatever that is.
fn reads_all(stage: &Node<'_>) -> bool {
    const PROGRAMS: &str =
        "tee cat tail sort uniq wc tr cut ts xcpretty xcbeautify go-junit-report";
    stage.simple().is_some_and(|it| is_in(PROGRAMS, &Invocation::of(&it.words).program))
}

/// Writes the fixes of the findings that fail, and says whether any file has changed.
pub fn apply<'f>(
    context: &Context,
    files: impl Iterator<Item = (&'f str, &'f [Found])>,
    ledger: &mut Ledger,
) -> bool {
    let mut has_changed = false;
    for (name, findings) in files {
        // One line may mend several findings, and must mend none that is meant.
        let mut fixes = BTreeMap::<_, bool>::new();
        for (found, fix) in findings.iter().filter_map(|it| Some((it, it.fix.as_ref()?))) {
            let mut item = found.item.clone();
            ledger.excuse(&mut item);
            *fixes.entry(fix).or_insert(true) &= item.status == Status::Failed;
        }
        fixes.retain(|_, is_wanted| *is_wanted);
        if fixes.is_empty() {
            continue;
        }
        match rewrite(context, name, fixes.keys().copied()) {
            Ok(true) => {
                ledger.note(format!("fixed {name} in {}", counted(fixes.len() as u64, "place")));
                has_changed = true;
            }
            Ok(false) => {
                ledger.note(format!("{name} is not fixed: it is read-only, or not in UTF-8"))
            }
            Err(error) => ledger.raise(undelivered(name, &error)),
        }
    }
    has_changed
}

fn rewrite<'f>(
    context: &Context,
    name: &str,
    edits: impl DoubleEndedIterator<Item = &'f Edit>,
) -> io::Result<bool> {
    let path = context.path(name);
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.permissions().readonly() {
        return Ok(false);
    }
    let Ok(mut text) = String::from_utf8(fs::read(&path)?) else { return Ok(false) };
    let mark = text.len() - text.trim_start_matches('\u{feff}').len();
    for edit in edits.rev() {
        let span = mark + edit.start..mark + edit.end;
        if text.get(span.clone()).is_none() || (edit.text.contains('\n') && !text.contains('\n')) {
            return Ok(false);
        }
        text.replace_range(span, &edit.text);
    }
    let staged = OutFile::stage(&path, |out| out.write_all(text.as_bytes()))?;
    if let OutFile::Staged(file, _) = &staged {
        // It was made under the umask.
        file.as_file().set_permissions(metadata.permissions())?;
    }
    staged.put_in_place().map(|()| true)
}
