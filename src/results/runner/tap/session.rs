//! One TAP stream, from its first line to its plan or last result.

use super::held::{Held, Role};
use super::level::Level;
use super::line::{Line, Point, unescape};
use crate::input::{NESTING_LIMIT, over_nested};
use crate::report::codes::suite::STOPPED_EARLY;
use crate::report::words::shorten;
use crate::report::{Counts, Item, Reason, Status, Tally};
use crate::results::{Emptiness, TestRun};

/// The most bytes that each parent adds to a test's name.
const PARENT_NAME: usize = 200;

/// What Node's comments hold when a file could not be loaded.
const LOAD_ERRORS: [&str; 4] =
    ["Cannot find module", "Cannot find package", "SyntaxError", "ERR_REQUIRE_ESM"];

pub struct Session {
    test_run: TestRun,
    pub top: Level,
    /// The open subtests, outermost first.
    nested: Vec<Level>,
    /// The names of the open parents, with their indents.
    parents: Vec<(usize, String)>,
    held: Option<Held>,
    /// The indent of the YAML block that is open.
    yaml: Option<usize>,
    /// The first fault. Those after it follow from it.
    fault: Option<Reason>,
    pub has_version: bool,
    pub has_plan_last: bool,
    is_from_node: bool,
    has_dashes: bool,
    saw_load_error: bool,
    parent_tests: Tally,
    node_totals: Counts,
    pub has_node_summary: bool,
}

impl Session {
    pub fn new(test_run: TestRun) -> Self {
        Self {
            parent_tests: test_run.tally.continuation(),
            test_run,
            top: Level::default(),
            nested: Vec::new(),
            parents: Vec::new(),
            held: None,
            yaml: None,
            fault: None,
            has_version: false,
            has_plan_last: false,
            is_from_node: false,
            has_dashes: false,
            saw_load_error: false,
            node_totals: Counts::default(),
            has_node_summary: false,
        }
    }

    /// Whether more lines are owed: results, a plan, or the end of a block.
    pub fn is_unfinished(&self) -> bool {
        let awaits_subtests = self.held.as_ref().is_some_and(|held| held.opens_brace);
        let is_owed = !self.top.is_complete() || !self.nested.is_empty() || self.yaml.is_some();
        !self.has_node_summary && (is_owed || awaits_subtests)
    }

    /// Takes the line if it belongs to a YAML block, where nothing is a result.
    pub fn read_yaml(&mut self, indent: usize, text: &str) -> bool {
        match (self.yaml, &mut self.held) {
            (Some(block), _) if indent == block && text.trim_end() == "..." => self.yaml = None,
            (Some(block), held) if indent >= block || text.is_empty() => {
                held.iter_mut().for_each(|held| held.annotate(text.trim_end(), indent == block));
            }
            (None, Some(held)) if indent > held.indent && text.trim_end() == "---" => {
                self.yaml = Some(indent)
            }
            _ => {
                self.yaml = None;
                return false;
            }
        }
        true
    }

    pub fn read(&mut self, indent: usize, line: &Line<'_>) {
        match line {
            Line::Version => self.has_version |= indent == 0,
            Line::Plan(count, why_skipped) => self.read_plan(indent, *count, *why_skipped),
            Line::Point(point) => self.read_point(indent, point),
            Line::BailOut(why) => {
                let reason = STOPPED_EARLY.because(format!("the TAP stream bailed out: {why}"));
                self.fault = Some(reason.help("fix what made it give up, and run again"));
            }
            Line::Comment(text) => self.read_comment(indent, text),
            Line::ClosingBrace if self.nested.iter().any(|level| level.parent.is_some()) => {
                self.release();
                self.leave_to(indent);
            }
            Line::ClosingBrace | Line::Other => {}
        }
    }

    fn read_plan(&mut self, indent: usize, count: u64, why_skipped: Option<&str>) {
        self.enter(indent);
        if self.level().plan.is_some() {
            // Two subtests' plans with no parent between them.
            self.leave_to(indent.saturating_sub(1));
            self.enter(indent);
        }
        self.level().plan = Some(count);
        if indent == 0 {
            self.has_plan_last = self.top.points > 0;
            if let Some(why) = why_skipped {
                // One script among others that says why it has nothing to do.
                self.test_run.emptiness = Emptiness::Normal;
                self.test_run
                    .tally
                    .add(Item::new("(whole TAP stream)", Status::Skipped).detail(why));
            }
        }
    }

    fn read_point(&mut self, indent: usize, point: &Point<'_>) {
        let below = self.enter(indent);
        self.level().count(point.number);
        self.has_dashes |= point.has_dash;
        let own_name = match point.name() {
            name if name.is_empty() => format!("#{}", point.number.unwrap_or(self.level().points)),
            name => name,
        };
        self.parents.retain(|(parent, _)| *parent < indent);
        let mut name: String = self.parents.iter().flat_map(|(_, name)| [name, " > "]).collect();
        name.push_str(&own_name);
        if point.opens_brace {
            self.announce(indent, &own_name);
        }
        self.held = Some(Held::new(point, name, indent, below));
    }

    fn read_comment(&mut self, indent: usize, text: &str) {
        if let Some(name) = text.strip_prefix("Subtest: ") {
            return self.announce(indent, &unescape(name));
        }
        self.saw_load_error |= LOAD_ERRORS.iter().any(|error| text.contains(error));
        let Some((label, value)) = text.split_once(' ').filter(|_| indent == 0) else { return };
        let status = match label {
            "pass" => Status::Passed,
            "fail" | "cancelled" => Status::Failed,
            "skipped" => Status::Skipped,
            "todo" => Status::Xfailed,
            "duration_ms" => return self.has_node_summary = true,
            _ => return,
        };
        self.node_totals.add(status, value.trim().parse().unwrap_or(0));
    }

    fn announce(&mut self, indent: usize, name: &str) {
        self.parents.retain(|(parent, _)| *parent < indent);
        if self.parents.len() < NESTING_LIMIT {
            self.parents.push((indent, shorten(name, PARENT_NAME)));
        }
    }

    fn level(&mut self) -> &mut Level {
        self.nested.last_mut().unwrap_or(&mut self.top)
    }

    /// Makes the level at `indent` the current one. Returns what the subtests that end there came to.
    fn enter(&mut self, indent: usize) -> Option<Counts> {
        let parent = self.held.take_if(|held| held.opens_brace && indent > held.indent);
        self.release();
        let below = self.leave_to(indent);
        if indent > self.level().indent {
            if self.nested.len() < NESTING_LIMIT {
                self.nested.push(Level::at(indent, parent));
            } else {
                self.fault.get_or_insert(over_nested("the TAP stream"));
            }
        }
        below
    }

    fn leave_to(&mut self, indent: usize) -> Option<Counts> {
        let mut below: Option<Counts> = None;
        while let Some(mut level) = self.nested.pop_if(|level| level.indent > indent) {
            self.fault = self.fault.take().or_else(|| level.fault(!self.is_from_node));
            self.level().outcomes.add_all(&level.outcomes);
            match level.parent.take() {
                Some(parent) => {
                    self.held = Some(Held::adopting(parent, level.outcomes));
                    self.release();
                }
                None => below.get_or_insert_default().add_all(&level.outcomes),
            }
        }
        below
    }

    /// Records the point that was held, now that nothing more can follow it.
    fn release(&mut self) {
        let Some(mut held) = self.held.take() else { return };
        self.is_from_node |= held.is_from_node;
        if held.is_failed_file && std::mem::take(&mut self.saw_load_error) {
            self.test_run.source = "node";
            self.test_run.not_loaded(&held.item.name);
        }
        match held.role() {
            Role::Test => {
                self.level().outcomes.add(held.item.status, 1);
                self.test_run.tally.add(held.item);
            }
            Role::Parent => self.parent_tests.add(held.item),
            Role::Nothing => {}
        }
    }

    /// `bats --timing` puts a time after each name, which would make it differ from run to run.
    fn drop_bats_times(&mut self) {
        let untimed = |name: &str| {
            let (name, time) = name.strip_suffix("ms")?.rsplit_once(" in ")?;
            time.parse::<u64>().is_ok().then_some(name.len())
        };
        let tally = &mut self.test_run.tally;
        // A failed `setup_file` has no time.
        let is_timed = |item: &Item| item.status.is_failure() || untimed(&item.name).is_some();
        if !self.has_dashes && tally.items().iter().all(is_timed) {
            tally.revise(|item| item.name.truncate(untimed(&item.name).unwrap_or(usize::MAX)));
        }
    }

    pub fn finish(mut self) -> TestRun {
        self.release();
        self.leave_to(0);
        self.drop_bats_times();
        let mut fault = self.fault.take().or_else(|| self.top.fault(!self.is_from_node));
        if self.has_node_summary {
            self.test_run.source = "node";
            self.test_run.tally.merge(self.parent_tests);
            if !self.has_version
                && self.test_run.tally.counts().failures() <= self.node_totals.failures()
            {
                // The start was cut away, as by `tail`, and the totals are all there is.
                self.test_run.tally.settle(self.node_totals);
                fault = None;
            }
        }
        if let Some(fault) = fault {
            self.test_run.raise(fault);
        }
        self.test_run
    }
}
