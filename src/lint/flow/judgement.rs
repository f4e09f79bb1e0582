//! Which statuses, outputs and branches of a script decide an exit code. Printing decides nothing.
//!
//! Order is mostly ignored, and an unknown program is taken to judge whatever it is given, so this
//! errs towards "judged".

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::BitOr;

use super::graph::{EXIT, Graph, NOWHERE, Vertex, output, reads, runs};
use super::judged_contexts;
use super::shapes::sourced_code;
use super::{Judged, Script};
use crate::command::programs::is_passive;
use crate::lint::check::Check;
use crate::syntax::expression::Expression;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::file_name;
use crate::syntax::shell::{Link, Node, NodeKind, Redirect, Simple, Tree, Word};

/// What is somewhere in a node.
#[derive(Clone, Copy, Default)]
pub struct Contents {
    pub checks: bool,
    /// A program that does more than print and compare.
    pub work: bool,
    /// `exit 0` or `return 0`.
    pub success: bool,
    pub breaks: bool,
    pub continues: bool,
}

impl Contents {
    pub fn jumps(self) -> bool {
        self.success || self.breaks || self.continues
    }
}

impl BitOr for Contents {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            checks: self.checks || other.checks,
            work: self.work || other.work,
            success: self.success || other.success,
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
        }
    }
}

pub struct Judgement<'t> {
    pub graph: Graph,
    pub functions: HashMap<&'t str, &'t Node<'t>>,
    /// Whether it has code elsewhere, which may define functions and read its variables.
    pub is_open: bool,
    /// Whether it may stop a job of its own, also in a trap.
    pub kills: bool,
    pub(super) tree: &'t Tree<'t>,
    pub(super) later: &'t Judged,
    /// Where each variable is set, or is tested by the given vertex.
    pub(super) events: HashMap<Vertex, Vec<(usize, Option<Vertex>)>>,
    /// The file that a variable full of options tells a check to write.
    pub(super) output_options: HashMap<&'t str, &'t str>,
    /// The last value of each variable, which may be the name of a log.
    pub(super) values: HashMap<&'t str, &'t str>,
    /// Those that are set more than once.
    pub(super) changing: HashSet<&'t str>,
    /// The files that are written, since the last call of a function from elsewhere.
    pub(super) written: Vec<Vertex>,
    pub(super) last_refusal: usize,
    contents: Vec<Contents>,
    /// The simple commands that are checks, by their nodes.
    pub(super) checks: BTreeMap<usize, Check>,
    /// Conditions of a jump, and where they are. They decide if the jump can avoid a refusal.
    jumps: Vec<(Vertex, usize)>,
}

impl<'t> Judgement<'t> {
    pub fn of(script: &Script<'_>, tree: &'t Tree<'t>, later: &'t Judged) -> Self {
        let functions = tree.root.walk().filter_map(|node| match &node.kind {
            NodeKind::Function { name, body } => Some((&**name, &**body)),
            _ => None,
        });
        let functions: HashMap<_, _> = functions.collect();
        let only_defines = |node: &Node<'_>| match &node.kind {
            NodeKind::Simple(command) => command.words.is_empty() || is_passive(command.name()),
            kind => matches!(kind, NodeKind::Function { .. }),
        };
        let is_library = !functions.is_empty() && tree.root.statements().iter().all(only_defines);
        let mut judgement = Self {
            graph: Graph::new(tree.size),
            functions,
            is_open: is_library || tree.root.commands().any(|it| sourced_code(it).is_some()),
            kills: script.excerpt.text.contains("kill"),
            tree,
            later,
            events: HashMap::new(),
            output_options: HashMap::new(),
            values: HashMap::new(),
            changing: HashSet::new(),
            written: Vec::new(),
            last_refusal: 0,
            contents: vec![Contents::default(); tree.size],
            checks: BTreeMap::new(),
            jumps: Vec::new(),
        };
        judgement.visit(&tree.root, EXIT);
        for (condition, at) in std::mem::take(&mut judgement.jumps) {
            if at < judgement.last_refusal {
                judgement.graph.link(condition, EXIT);
            }
        }
        judgement.hand_over(script.step);
        judgement.graph.solve();
        judgement
    }

    /// Whether running it can fail the script, now or through what it records.
    pub fn reacts(&self, node: &Node<'_>) -> bool {
        self.graph.decides(runs(node))
    }

    pub fn judges_input(&self, node: &Node<'_>) -> bool {
        self.graph.decides(reads(node))
    }

    pub fn is_output_judged(&self, node: &Node<'_>) -> bool {
        self.graph.decides(output(node))
    }

    pub fn contents(&self, node: &Node<'_>) -> Contents {
        self.contents[node.id]
    }

    pub fn sole_value(&self, variable: &str) -> Option<&'t str> {
        let value = self.values.get(variable).filter(|_| !self.changing.contains(variable))?;
        Some(*value).filter(|value| value.len() < 1024 && !value.starts_with("$("))
    }

    pub(super) fn note_value(&mut self, variable: &'t str, value: &'t str) {
        // `command="$command -v"` and `command+=" -v"` still run the same program.
        let first = value.split(' ').next().unwrap_or_default();
        let is_longer = value.contains(' ') && first.trim_matches(['$', '{', '}']) == variable;
        if self.values.contains_key(variable) && (is_longer || value.starts_with(" -")) {
            return;
        }
        if self.values.insert(variable, value).is_some() {
            self.changing.insert(variable);
        }
    }

    /// Where a variable is next tested, unless it is set again first.
    pub fn next_test(&self, variable: &str, after: usize) -> Option<usize> {
        let events = self.events.get(&self.graph.find(&format!("${variable}"))?)?;
        let (at, reader) = events.get(events.partition_point(|(at, _)| *at < after))?;
        reader.is_some_and(|reader| self.graph.decides(reader)).then_some(*at)
    }

    /// `status` is what the node's status decides.
    pub(super) fn visit(&mut self, node: &'t Node<'t>, status: Vertex) -> Contents {
        self.redirects(node);
        let contents = match &node.kind {
            NodeKind::Simple(command) => self.command(node, command, status),
            NodeKind::Function { body, .. } => {
                self.visit(body, EXIT);
                Contents::default()
            }
            _ => self.compound(node, status),
        };
        self.contents[node.id] = contents;
        contents
    }

    fn compound(&mut self, node: &'t Node<'t>, status: Vertex) -> Contents {
        self.graph.link(reads(node), runs(node));
        let mut all = Contents::default();
        node.each_child(|child| {
            let status = self.connect(node, child, status);
            all = all | self.visit(child, status);
        });
        self.read_head(node, status);
        if matches!(node.kind, NodeKind::If { .. } | NodeKind::Chain(_) | NodeKind::Case { .. }) {
            if all.checks {
                self.graph.link(reads(node), EXIT);
            } else if all.jumps() {
                self.jumps.push((reads(node), node.span.start));
            }
        }
        all
    }

    /// Links a child to its parent, and says what the child's status decides.
    fn connect(&mut self, node: &Node<'_>, child: &Node<'_>, status: Vertex) -> Vertex {
        self.graph.link(runs(node), runs(child));
        let is_last = child.span.end == node_end(node);
        if is_last || !matches!(node.kind, NodeKind::Pipeline(_)) {
            self.graph.link(output(child), output(node));
        }
        match &node.kind {
            NodeKind::List(_) => {
                // A last `[ ... ] && echo` gives the list its status.
                if let NodeKind::Chain(links) = &child.kind
                    && is_last
                    && links.last().is_some_and(|(link, last)| {
                        *link == Link::And && last.simple().is_none_or(|it| it.name() != "break")
                    })
                {
                    self.graph.link(reads(child), status);
                }
                if is_last { status } else { EXIT }
            }
            NodeKind::Pipeline(_) | NodeKind::Background(_) if !is_last => NOWHERE,
            NodeKind::Chain(_) if !is_last => reads(node),
            NodeKind::Not(_) => reads(node),
            NodeKind::While { condition, .. } if condition.id == child.id => reads(node),
            NodeKind::If { arms, .. } if is_condition(arms, child) => reads(node),
            _ => status,
        }
    }

    fn read_head(&mut self, node: &'t Node<'t>, status: Vertex) {
        match &node.kind {
            NodeKind::Case { subject, .. } => self.read(subject, reads(node), false),
            NodeKind::For { variable, words, .. } => {
                words.iter().for_each(|word| self.read(word, reads(node), true));
                match &words[..] {
                    [files] if files.text.contains('*') => self.note_value(variable, &files.text),
                    _ => drop(self.changing.insert(variable)),
                }
                let variable = self.graph.variable(variable);
                self.graph.link(reads(node), variable);
            }
            NodeKind::Pipeline(stages) => {
                for (stage, next) in stages.iter().zip(&stages[1..]) {
                    let is_unknown = next.simple().is_none() && self.contents(next).work;
                    self.graph.link(output(stage), if is_unknown { EXIT } else { reads(next) });
                }
            }
            NodeKind::Not(_) => self.test(node, status),
            NodeKind::Chain(_) if status != EXIT => self.graph.link(reads(node), status),
            _ => {}
        }
    }

    pub(super) fn test(&mut self, node: &Node<'_>, status: Vertex) {
        self.graph.link(reads(node), status);
        if status == EXIT {
            self.graph.link(runs(node), EXIT);
        }
    }

    fn redirects(&mut self, node: &'t Node<'t>) {
        for redirect in &node.redirects {
            match redirect {
                Redirect::Write(target) => {
                    self.write(output(node), &target.text);
                    if hands_on_a_status(node, &target.text) {
                        self.graph.link(output(node), EXIT);
                    }
                    // `> >(tee log)`
                    for script in target.scripts() {
                        self.visit(script, NOWHERE);
                        script.walk().for_each(|it| self.graph.link(output(node), reads(it)));
                    }
                }
                Redirect::Read(source) => self.read(source, reads(node), true),
                Redirect::Document(index) => {
                    self.read(&self.tree.documents[*index], reads(node), true);
                }
            }
        }
    }

    pub(super) fn read(&mut self, word: &'t Word<'t>, reader: Vertex, may_name_files: bool) {
        for name in word.variables() {
            let variable = self.graph.variable(name);
            self.graph.link(variable, reader);
        }
        if !word.is_literal() {
            for context in judged_contexts(&Expression::within(&word.text)) {
                let context = self.graph.name(&context);
                self.graph.link(context, reader);
            }
        }
        for script in word.scripts() {
            self.visit(script, reader);
            self.graph.link(output(script), reader);
        }
        if may_name_files && word.scripts().is_empty() {
            // It may be one of the logs whose names are computed.
            let any = word.text.rsplit_once('.').filter(|it| is_in("log txt out", it.1));
            let others = self.other_names(&word.text).or(any.map(|it| format!("*.{}", it.1)));
            for name in file_names(&word.text).chain(others) {
                let file = self.graph.name(&name);
                self.graph.link(file, reader);
            }
        }
    }

    pub(super) fn write(&mut self, writer: Vertex, path: &str) {
        let name = file_names(path).last().filter(|_| !path.starts_with("/dev/"));
        for name in name.into_iter().chain(self.other_names(path)) {
            let file = if self.later.contains(&name) { EXIT } else { self.graph.name(&name) };
            self.graph.link(writer, file);
            self.written.push(file);
        }
    }

    /// `$LOG` is the file that it names, and `$NAME.log` may be any other such log.
    fn other_names(&self, path: &str) -> Option<String> {
        let variable = path.strip_prefix('$').map(|name| name.trim_matches(['{', '}']));
        let value = variable.and_then(|name| self.values.get(name)).copied();
        let file = value.or(Some(path).filter(|path| path.contains('$')))?.rsplit('/').next()?;
        let (stem, suffix) = file.rsplit_once('.')?;
        Some(if stem.contains('$') { format!("*.{suffix}") } else { file.to_owned() })
    }
}

/// `echo $? > exit-code` is there for some other script to judge.
fn hands_on_a_status(node: &Node<'_>, file: &str) -> bool {
    let is_one_value =
        |it: &Simple<'_>| matches!(it.arguments(), [word] if word.text.starts_with('$'));
    node.simple().is_some_and(|command| command.name() == "echo" && is_one_value(command))
        && has_word(file_name(file), "exitcode exit code status rc")
}

fn is_condition(arms: &[(Node<'_>, Node<'_>)], child: &Node<'_>) -> bool {
    arms.binary_search_by_key(&child.id, |(condition, _)| condition.id).is_ok()
}

/// Where the last of its children ends, if it is a sequence of them.
fn node_end(node: &Node<'_>) -> usize {
    match &node.kind {
        NodeKind::List(nodes) | NodeKind::Pipeline(nodes) => {
            nodes.last().map_or(0, |last| last.span.end)
        }
        _ => node.span.end,
    }
}

/// The parts of a text that could be names of files or folders.
pub fn file_names(text: &str) -> impl Iterator<Item = String> {
    let parts = text.split(|c: char| !c.is_alphanumeric() && !"._-${}".contains(c));
    let names = parts.filter(|part| !part.starts_with('-') && part.contains(char::is_alphabetic));
    names.map(|name| match name.strip_prefix("env.") {
        Some(variable) => format!("${variable}"),
        None if name.contains(['{', '}']) => name.replace(['{', '}'], ""),
        None => name.to_owned(),
    })
}
