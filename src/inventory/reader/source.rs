//! One parsed file: what its names stand for, and the conditions that its skips lie under.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use crate::inventory::condition::{Cause, Condition};
use crate::inventory::written::Name;
use crate::report::words::shorten;
use crate::syntax::source::branches::questions_between;
use crate::syntax::source::{Syntax, Tree};
use crate::syntax::{Lines, Span};

/// The most bytes of one expression or function that are looked at for a cause.
const EVIDENCE: usize = 600;
const HELPER_DEPTH: usize = 3;
const MOST_SKIPS: usize = 8;

/// A call or statement that skips the running test.
#[derive(Default)]
pub struct Skip<'t> {
    /// What it asks itself, as `assumeTrue(ready)` does.
    pub question: Option<Syntax<'t>>,
    pub reason: String,
    /// If its kind tells, as with `importorskip`.
    pub cause: Option<Cause>,
}

pub type FindSkip = for<'t> fn(Syntax<'t>) -> Option<Skip<'t>>;

pub struct Source<'t> {
    pub root: Syntax<'t>,
    tree: &'t Tree<'t>,
    lines: Lines<'t>,
    find_skip: Option<FindSkip>,
    /// The values and functions that each name is given, in the order of the text.
    bindings: OnceCell<HashMap<&'t str, Vec<u32>>>,
    mentions: OnceCell<HashMap<&'t str, Vec<usize>>>,
    causes: RefCell<HashMap<u32, Cause>>,
    skips: RefCell<HashMap<u32, Vec<Condition>>>,
}

impl<'t> Source<'t> {
    pub fn new(tree: &'t Tree<'t>, find_skip: FindSkip) -> Self {
        let may_skip =
            ["kip", "ssum", "omit", "pend", "fixme"].iter().any(|it| tree.text.contains(it));
        Self {
            root: tree.root(),
            tree,
            lines: Lines::new(tree.text),
            find_skip: may_skip.then_some(find_skip),
            bindings: OnceCell::new(),
            mentions: OnceCell::new(),
            causes: RefCell::default(),
            skips: RefCell::default(),
        }
    }

    pub fn text(&self) -> &'t str {
        self.tree.text
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.lines.number(offset) as u32
    }

    pub fn line(&self, node: Syntax<'_>) -> u32 {
        self.line_at(node.span().start)
    }

    /// Whether anything in the file looks as if it could skip a test.
    pub fn may_skip(&self) -> bool {
        self.find_skip.is_some()
    }

    /// The value or function that a name was last given before `place`, or else its first.
    pub fn binding(&self, name: &str, place: Syntax<'_>) -> Option<Syntax<'t>> {
        let values = self.bindings.get_or_init(|| bindings(self.root)).get(name)?;
        let before = values.partition_point(|index| *index < place.index);
        values.get(before.saturating_sub(1)).map(|index| self.tree.get(*index))
    }

    /// How often a name stands in these bytes as an identifier or a symbol, but to be defined.
    pub fn mentions(&self, name: &str, span: Span) -> usize {
        let all = self.mentions.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::new();
            let is_name = |it: &Syntax<'_>| {
                matches!(it.kind(), "identifier" | "simple_symbol")
                    && !(it.role() == "name" && it.parent().is_some_and(Syntax::is_definition))
            };
            for node in self.root.descendants().filter(is_name) {
                all.entry(node.text().trim_start_matches(':')).or_default().push(node.span().start);
            }
            all
        });
        let before = |end| all.get(name).map_or(0, |starts| starts.partition_point(|it| *it < end));
        before(span.end).saturating_sub(before(span.start))
    }

    /// A condition whose cause is known. `node` is what the source shows of it.
    pub fn stated(&self, cause: Cause, node: Syntax<'_>, reason: &str) -> Condition {
        let start = &node.text()[..node.text().floor_char_boundary(EVIDENCE)];
        let question = shorten(&start.split_whitespace().collect::<Vec<_>>().join(" "), 120);
        let (reason, line) = (reason.to_owned(), self.line(node));
        Condition { cause, question, reason, line, removes: false }
    }

    /// A skip that depends on a question. One that is a constant is deliberate.
    pub fn asked(&self, question: Syntax<'t>, reason: &str) -> Condition {
        let known = self.causes.borrow().get(&question.index).copied();
        let cause = known.filter(|_| reason.is_empty()).unwrap_or_else(|| {
            match question.unwrapped().text() {
                "true" | "True" | "false" | "False" | "0" | "1" => Cause::Deliberate,
                _ => Cause::of_source(&self.evidence(question), reason),
            }
        });
        if reason.is_empty() {
            self.causes.borrow_mut().insert(question.index, cause);
        }
        self.stated(cause, question.unwrapped(), reason)
    }

    /// A question without which the tests under it are not even defined.
    pub fn removal(&self, question: Syntax<'t>) -> Condition {
        Condition { removes: true, ..self.asked(question, "") }
    }

    /// The text of a question, of what its names stand for, and of the questions over those.
    fn evidence(&self, question: Syntax<'t>) -> String {
        let (mut nodes, mut next, mut text) = (vec![question], 0, String::new());
        while let Some(node) = nodes.get(next).copied().filter(|_| next < 12) {
            next += 1;
            text.extend([&node.text()[..node.text().floor_char_boundary(EVIDENCE)], "\n"]);
            let is_name = |it: &Syntax<'_>| {
                it.kind().ends_with("identifier")
                    || matches!(it.kind(), "constant" | "instance_variable")
            };
            for name in node.descendants().take(60).filter(is_name) {
                let Some(value) = self.binding(name.text(), name) else { continue };
                if !value.contains(question) && !nodes.contains(&value) {
                    nodes.push(value);
                    let over = questions_between(value, self.root).into_iter().next();
                    nodes.extend(over.filter(|it| !nodes.contains(it)));
                }
            }
        }
        text
    }

    /// The condition of `node`, if it is a skip. `top` is the function or file that it is in.
    pub fn skip_at(&self, node: Syntax<'t>, top: Syntax<'t>) -> Option<Condition> {
        Some(self.condition_of(self.find_skip?(node)?, node, top))
    }

    pub fn condition_of(&self, skip: Skip<'t>, node: Syntax<'t>, top: Syntax<'t>) -> Condition {
        let Skip { question, reason, cause } = skip;
        let questions = question.into_iter().chain(questions_between(node, top));
        let asked = questions.map(|question| self.asked(question, &reason));
        // All of them must hold, so one that cannot be told hides no other.
        let telling = asked.min_by_key(|it| (it.cause == Cause::Unknown, it.cause));
        let is_return = |it: Syntax<'_>| it.kind().starts_with("return");
        let earlier = top.descendants().take_while(|it| *it != node).take(500);
        match (cause, telling) {
            (Some(cause), _) => self.stated(cause, node, &reason),
            (None, Some(condition)) => condition,
            _ if earlier.into_iter().any(is_return) => {
                self.stated(Cause::of_source(&self.evidence(top), &reason), node, &reason)
            }
            _ => self.stated(Cause::Deliberate, node, &reason),
        }
    }

    /// The skips in a function, and in the functions of this file that it names.
    pub fn skips_in(&self, function: Syntax<'t>) -> Vec<Condition> {
        self.skips_within(function, HELPER_DEPTH)
    }

    fn skips_within(&self, function: Syntax<'t>, depth: usize) -> Vec<Condition> {
        if !self.may_skip() {
            return Vec::new();
        }
        if let Some(known) = self.skips.borrow().get(&function.index) {
            return known.clone();
        }
        let mut found = Vec::new();
        for node in function.descendants() {
            found.extend(self.skip_at(node, function));
            // A fixture is named by a parameter, and Ruby calls a method by its bare name.
            let is_name = node.kind().ends_with("identifier") && depth > 0;
            let helper = is_name.then(|| self.binding(node.text(), node)).flatten();
            if let Some(helper) = helper.filter(|it| it.is_function() && !function.contains(*it)) {
                let over = questions_between(node, function).into_iter().next();
                found.extend(self.skips_within(helper, depth - 1).into_iter().map(|skip| {
                    over.filter(|_| skip.cause == Cause::Deliberate)
                        .map_or(skip.clone(), |question| self.asked(question, &skip.reason))
                }));
            }
            found.dedup();
            if found.len() >= MOST_SKIPS {
                break;
            }
        }
        self.skips.borrow_mut().insert(function.index, found.clone());
        found
    }
}

fn bindings(root: Syntax<'_>) -> HashMap<&str, Vec<u32>> {
    let mut bindings = HashMap::<_, Vec<_>>::new();
    for node in root.descendants() {
        let named_function = || node.is_function().then(|| node.field("name"))?.zip(Some(node));
        let Some((target, value)) = node.assignment().or_else(named_function) else { continue };
        let mut bind = |name| bindings.entry(name).or_default().push(value.index);
        match target.member() {
            Some((_, property)) => bind(property),
            None if target.children().next().is_none() => bind(target.text()),
            None => target.children().take(32).for_each(|name| bind(name.text())),
        }
    }
    bindings.values_mut().for_each(|values| values.sort_unstable());
    bindings
}

/// The text that an expression gives, with a hole for each part that is not written out.
pub fn name_of(node: Syntax<'_>) -> Name {
    let (mut name, mut rest) = (Name::literal(""), vec![node]);
    while let Some(node) = rest.pop() {
        let node = node.unwrapped();
        let is_raw = || node.parent().is_some_and(|it| it.text().starts_with(['\'', 'r']));
        match node.kind() {
            "string"
            | "template_string"
            | "concatenated_string"
            | "chained_string"
            | "string_literal"
            | "interpreted_string_literal"
            | "raw_string_literal" => {
                let first = rest.len();
                rest.extend(node.children());
                rest[first..].reverse();
            }
            "string_start" | "string_end" => {}
            "string_content" if is_raw() => name.text.push_str(&node.text().replace("\\'", "'")),
            "escape_sequence" => name.text.extend(unescape(node.text())),
            kind if kind.ends_with("_content") || kind.ends_with("string_fragment") => {
                name.text.push_str(node.text());
            }
            _ => match node.binary() {
                Some((left, "+", right)) => rest.extend([right, left]),
                _ => {
                    name.text.push(Name::HOLE);
                    name.is_computed = true;
                }
            },
        }
    }
    name
}

fn unescape(sequence: &str) -> Option<char> {
    let mut rest = sequence.chars().skip(1);
    match rest.next()? {
        'n' => Some('\n'),
        't' => Some('\t'),
        'r' => Some('\r'),
        '\n' | '\r' => None,
        'u' | 'x' => {
            let digits: String = rest.filter(char::is_ascii_hexdigit).collect();
            char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
        }
        other => Some(other),
    }
}

/// The longest written part of the last of these arguments that is a text.
pub fn reason_in<'t>(arguments: impl Iterator<Item = Syntax<'t>>) -> String {
    let values = arguments.take(8).map(|it| name_of(it.inner("value")));
    let longest = |name: Name| {
        let parts = name.text.split([Name::HOLE, '%', '{', '\\', '\n']);
        parts.map(str::trim).max_by_key(|it| it.len()).map(String::from)
    };
    values.filter_map(longest).filter(|it| !it.is_empty()).last().unwrap_or_default()
}
