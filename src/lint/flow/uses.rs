//! What one command does with the values and files that it is given.

use super::graph::{EXIT, Vertex, output, reads, runs};
use super::judgement::{Contents, Judgement};
use crate::command::Invocation;
use crate::command::programs::is_printer;
use crate::lint::check::Check;
use crate::lint::check::programs::{self, InputUse};
use crate::syntax::name::has_word;
use crate::syntax::shell::{Assignment, Node, Simple};

impl<'t> Judgement<'t> {
    pub(super) fn command(
        &mut self,
        node: &'t Node<'t>,
        command: &'t Simple<'t>,
        status: Vertex,
    ) -> Contents {
        let invocation = Invocation::of(&command.words);
        let check = invocation.check();
        let is_check = check.is_some();
        let mut contents = self.assignments(node, command);
        self.arguments(node, command, check.as_ref());
        let code = command.arguments().first().map(|word| &*word.text);
        match command.name() {
            "exit" | "return" if code == Some("0") => contents.success = true,
            "exit" | "return" | "false" => {
                self.last_refusal = self.last_refusal.max(node.span.start);
                self.note_tests(node, command);
                self.test(node, EXIT);
            }
            "break" => contents.breaks = true,
            "continue" => contents.continues = true,
            name if self.functions.contains_key(name) => {
                contents = contents | self.function_call(node, self.functions[name]);
            }
            _ => {
                contents.checks |= is_check;
                contents.work |= self.program(node, command, &invocation, status);
            }
        }
        self.checks.extend(check.map(|check| (node.id, check)));
        contents
    }

    fn assignments(&mut self, node: &'t Node<'t>, command: &'t Simple<'t>) -> Contents {
        let mut contents = Contents::default();
        // In POSIX, those before `:` last too.
        let lasts = matches!(command.name(), "" | ":") || command.is_declaration();
        for assignment in &command.assignments {
            self.read(&assignment.value, reads(node), false);
            self.note_output_option(assignment);
            for script in assignment.value.scripts() {
                contents.checks |= self.contents(script).checks;
                contents.work |= self.contents(script).work;
            }
            if lasts {
                self.assign(node, assignment.name);
                self.note_value(assignment.name, &assignment.value.text);
            }
        }
        if matches!(command.name(), "read" | "mapfile" | "readarray" | "let" | ":") {
            for word in command.arguments() {
                let names = word.text.split(|c: char| !c.is_alphanumeric() && c != '_');
                names.filter(|name| !name.is_empty()).for_each(|name| self.assign(node, name));
            }
        }
        contents
    }

    /// `arguments=(--output report.json)`
    fn note_output_option(&mut self, assignment: &'t Assignment<'t>) {
        let words =
            || assignment.value.text.split([' ', '\n', '=', '(', ')']).filter(|it| !it.is_empty());
        if let Some((_, file)) =
            words().zip(words().skip(1)).find(|(option, _)| names_output(option))
        {
            self.output_options.insert(assignment.name, file);
        }
    }

    fn assign(&mut self, node: &Node<'_>, name: &str) {
        let variable = self.graph.variable(name);
        self.graph.link(reads(node), variable);
        self.graph.link(runs(node), variable);
        self.events.entry(variable).or_default().push((node.span.start, None));
        let saves_status = node.simple().is_some_and(|command| {
            let mut read = command.all_words().flat_map(|word| word.variables());
            command.assignments.len() < 4 && read.any(|name| matches!(*name, "?" | "PIPESTATUS"))
        });
        if self.is_open {
            self.graph.link(runs(node), EXIT);
            if saves_status {
                self.graph.link(reads(node), EXIT);
            }
        }
    }

    fn arguments(&mut self, node: &'t Node<'t>, command: &'t Simple<'t>, check: Option<&Check>) {
        let is_check = check.is_some();
        // `check-results.sh` may judge a log, and a test runner does not.
        let may_name_files =
            !is_printer(command.name()) && check.is_none_or(|it| it.may_be_question);
        let mut follows_output_option = false;
        for (index, word) in command.words.iter().enumerate() {
            let (option, value) = word.text.split_once('=').unwrap_or((&word.text, ""));
            let is_output_option = is_check && names_output(option);
            if is_output_option || (follows_output_option && !option.starts_with('-')) {
                self.write(output(node), &word.text);
            } else {
                self.read(word, reads(node), may_name_files && index > 0);
            }
            for name in word.variables().iter().filter(|_| is_check) {
                if let Some(file) = self.output_options.get(name).copied() {
                    self.write(output(node), file);
                }
            }
            follows_output_option = is_output_option && value.is_empty();
        }
    }

    fn function_call(&mut self, node: &Node<'_>, body: &Node<'_>) -> Contents {
        self.graph.link(runs(node), runs(body));
        self.graph.link(reads(node), runs(body));
        self.graph.link(output(body), output(node));
        for parameter in ["@", "*", "1", "2", "3"] {
            let parameter = self.graph.variable(parameter);
            self.graph.link(reads(node), parameter);
        }
        let Contents { checks, work, .. } = self.contents(body);
        Contents { checks, work, ..Contents::default() }
    }

    /// Says whether it does work.
    fn program(
        &mut self,
        node: &Node<'_>,
        command: &Simple<'_>,
        invocation: &Invocation<'_>,
        status: Vertex,
    ) -> bool {
        let role = match programs::input_use(invocation) {
            InputUse::Test if status == EXIT && self.filters_a_pipe(node, invocation) => {
                InputUse::Passive
            }
            role => role,
        };
        match role {
            InputUse::Passive => {
                self.graph.link(runs(node), output(node));
                let copies = match invocation.program.as_str() {
                    "tee" | "touch" | "sponge" | "mkdir" => &invocation.arguments[..],
                    "cp" | "mv" => {
                        invocation.arguments.last().map_or(&[][..], std::slice::from_ref)
                    }
                    _ => &[],
                };
                copies.iter().for_each(|path| self.write(output(node), path));
            }
            InputUse::Test => {
                self.note_tests(node, command);
                self.test(node, status);
            }
            InputUse::Unknown if programs::only_uploads(invocation) => {}
            InputUse::Unknown => {
                self.graph.link(reads(node), EXIT);
                // A function from elsewhere that judges needs no argument to find a log.
                if self.is_open && may_judge_logs(invocation) {
                    for file in std::mem::take(&mut self.written) {
                        self.graph.link(file, EXIT);
                    }
                }
                if self.may_be_handler(invocation) {
                    self.graph.link(runs(node), EXIT);
                    self.last_refusal = self.last_refusal.max(node.span.start);
                }
            }
        }
        self.graph.link(reads(node), output(node));
        matches!(role, InputUse::Unknown)
    }

    fn filters_a_pipe(&self, node: &Node<'_>, invocation: &Invocation<'_>) -> bool {
        programs::is_log_filter(invocation)
            && node.redirects.is_empty()
            && invocation.bare_words().count() <= 1
    }

    /// Whether it may be there to end the script or to count a failure.
    fn may_be_handler(&self, invocation: &Invocation<'_>) -> bool {
        let is_own_kill = invocation.program == "kill" && invocation.arguments.contains(&"$$");
        is_own_kill
            || (invocation.path.starts_with('$') && !invocation.path.contains('/'))
            || invocation.program == "eval"
            || programs::sounds_fatal(&invocation.program)
            || (self.is_open
                && !programs::is_well_known(invocation)
                && invocation.check().is_none())
    }

    fn note_tests(&mut self, node: &Node<'_>, command: &Simple<'_>) {
        for name in command.words.iter().flat_map(|word| word.variables()) {
            let variable = self.graph.variable(name);
            self.events.entry(variable).or_default().push((node.span.start, Some(reads(node))));
        }
    }

    /// Follows `echo KEY=... >> "$GITHUB_OUTPUT"` and `$GITHUB_ENV` into the later steps.
    pub(super) fn hand_over(&mut self, step: Option<&str>) {
        if self.later.is_empty() {
            return;
        }
        let step = step.unwrap_or_default().to_lowercase();
        let is_output = |key: &str| {
            let outputs = format!("steps.{step}.outputs");
            self.later.contains(&format!("{outputs}.{}", key.to_lowercase()))
                || self.later.contains(&outputs)
        };
        let (mut outputs, mut variables) = (false, false);
        for node in self.tree.root.walk() {
            for text in node.simple().into_iter().flat_map(Simple::arguments).map(|it| &it.text) {
                if let Some(rest) = text.strip_prefix("::set-output name=") {
                    if is_output(rest.split(':').next().unwrap_or_default()) {
                        self.graph.link(output(node), EXIT);
                    }
                } else if let Some((key, _)) = text.split_once(['=', '<']) {
                    outputs |= is_output(key);
                    variables |= self.later.contains(&format!("${key}"));
                }
            }
        }
        for (file, is_judged) in [("$GITHUB_OUTPUT", outputs), ("$GITHUB_ENV", variables)] {
            if let Some(file) = self.graph.find(file).filter(|_| is_judged) {
                self.graph.link(file, EXIT);
            }
        }
    }
}

fn may_judge_logs(function: &Invocation<'_>) -> bool {
    has_word(&function.program, "assert check verify validate expect ensure results")
        || (function.arguments.is_empty()
            && !programs::is_well_known(function)
            && function.check().is_none())
}

/// Whether an option of a check says where its results go. Coverage is not among those.
fn names_output(option: &str) -> bool {
    const WORDS: &str = "o out output outfile junit junitxml junitfile jsonfile report results log";
    option.starts_with('-') && has_word(option, WORDS) && !option.contains("cov")
}
