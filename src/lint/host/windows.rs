//! pwsh and cmd blocks, read line by line. Only the last program's status ends the step.

use crate::command::Invocation;
use crate::command::programs::is_passive;
use crate::lint::flow::{Call, Cause, Failure, Options, Output, StatusUse, Trace};
use crate::syntax::name::is_in;
use crate::syntax::{Excerpt, Span};

/// Keywords, aliases and the built-ins of cmd, none of which is a program.
const BUILT_INS: &str = "if else elseif for foreach while do switch try catch finally function \
    param return exit throw break continue trap dir type del erase copy move md rd ren cls chdir \
    rem setlocal endlocal goto write where select pwd gci gc ni ri sl iex iwr irm start title \
    activate deactivate";

pub fn trace(script: &Excerpt, label: &str) -> Trace {
    let mut trace =
        Trace { label: label.to_owned(), does_work: true, can_refuse: true, ..Trace::default() };
    let mut stops = false;
    let mut pending: Option<Failure> = None;
    let statements = statements(&script.text);
    // It is written for bash. pwsh refuses the whole step, and so loses nothing.
    let is_bash = |it: &str| is_in("then fi done esac", it) || it.starts_with("export ");
    if statements.iter().any(|it| is_bash(&script.text[it.clone()])) {
        return trace;
    }
    for span in statements {
        let statement = &script.text[span.clone()];
        let lower = statement.to_lowercase();
        if lower.contains("psnativecommanduseerroractionpreference") {
            stops = !lower.ends_with("false");
        }
        let words: Vec<_> =
            statement.split_whitespace().map(|it| it.trim_matches(['"', '\''])).collect();
        let words = words.strip_prefix(&["&"]).unwrap_or(&words);
        let first =
            words.first().map(|it| it.trim_start_matches('@').to_lowercase()).unwrap_or_default();
        let tests_status =
            ["lastexitcode", "errorlevel", "$?", "||"].iter().any(|it| lower.contains(it))
                && !(first == "echo" || first.starts_with("write-") && !lower.contains("github_"));
        let is_program = is_program(&first) || (statement.starts_with('&') && !words.is_empty());
        if (tests_status && !is_program) || first.starts_with(['}', ')']) || first == "throw" {
            trace.failure = trace.failure.or(pending.take());
        } else if is_program || lower == "exit 0" {
            let written = span;
            let (span, check) = (script.locate(&written), Invocation::new(words).check());
            let lost = pending.take();
            trace
                .losses
                .extend(lost.map(|failure| failure.lost(Cause::WindowsShell, span.clone())));
            let is_output_kept = statement.contains(['>', '|']);
            if let Some((check, by)) = check.clone().zip(forced_success(script, &written)) {
                trace.losses.push(Failure { check, span: span.clone() }.lost(Cause::Fallback, by));
            }
            pending = check
                .clone()
                .filter(|_| !tests_status)
                .map(|check| Failure { check, span: span.clone() });
            if stops {
                trace.failure = trace.failure.or(pending.take());
            }
            trace.calls.push(Call {
                span,
                words: words.iter().map(|word| (*word).to_owned()).collect(),
                check,
                label: label.to_owned(),
                folder: String::new(),
                options: Options::default(),
                output: if is_output_kept { Output::Kept } else { Output::Shown },
                is_output_judged: is_output_kept,
                status: StatusUse::Decides,
            });
        }
    }
    Trace { failure: trace.failure.or(pending), ..trace }
}

/// An `|| echo` is none, since only a program or an `exit` replaces the last exit code.
fn forced_success(script: &Excerpt, statement: &Span) -> Option<Span> {
    let fallback = script.text[statement.clone()].rsplit_once("||")?.1.trim_start();
    let may_be_judged =
        [">", "xml", "report"].iter().any(|it| script.text[statement.clone()].contains(it));
    let forces =
        !may_be_judged && matches!(&*fallback.to_lowercase(), "true" | "exit 0" | "exit /b 0");
    forces.then(|| script.locate(&(statement.end - fallback.len()..statement.end)))
}

fn is_program(word: &str) -> bool {
    const VERBS: &str = "get set new remove write out invoke start stop copy move push pop test \
        add import export install expand compress select where foreach format join split resolve \
        rename convertto convertfrom wait enter clear update";
    let is_cmdlet = word.split_once('-').is_some_and(|(verb, _)| is_in(VERBS, verb));
    let name = word.split(['(', '{']).next().unwrap_or_default().trim_end_matches('.');
    (word.starts_with(char::is_alphabetic) || word.starts_with("./") || word.starts_with(".\\"))
        && !word.ends_with(".ps1")
        && !word.contains('=')
        && !is_cmdlet
        && !is_in(BUILT_INS, name)
        && !is_passive(name)
}

/// Split at line breaks and `;`, without comments, and with strings and continued lines whole.
fn statements(text: &str) -> Vec<Span> {
    let (mut spans, mut start, mut at) = (Vec::new(), 0, 0);
    let mut close = |span: Span| {
        let part = &text[span.clone()];
        let start = span.end - part.trim_start().len();
        spans.extend(Some(start..start + part.trim().len()).filter(|span| !span.is_empty()));
    };
    while let Some(c) = text[at..].chars().next() {
        let (rest, before) = (&text[at..], at);
        let through = |end: &str| rest[1..].find(end).map_or(rest.len(), |it| it + 1 + end.len());
        at += match c {
            '@' if rest.starts_with("@\"") => through("\n\"@"),
            '@' if rest.starts_with("@'") => through("\n'@"),
            '<' if rest.starts_with("<#") => through("#>"),
            '#' => through("\n"),
            '&' if rest.starts_with("&&\n") => 3,
            '`' | '^' | '|' | ',' if rest[1..].starts_with('\n') => 2,
            '"' | '\'' if text[..at].trim_end_matches(' ').ends_with('=') => through(&rest[..1]),
            '"' | '\'' if rest[1..].starts_with('\n') => through(&rest[..1]),
            '"' | '\'' => rest[1..]
                .find([c, '\n'])
                .map_or(1, |it| it + 1 + usize::from(rest[1 + it..].starts_with(c))),
            _ => c.len_utf8(),
        };
        if matches!(c, '\n' | ';' | '#') || rest.starts_with("<#") {
            close(start..before);
            start = at;
        }
    }
    close(start..text.len());
    spans
}
