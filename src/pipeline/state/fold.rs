//! What each record does to the state. An error says why it cannot follow those before it.

use super::lost::has_only_losses;
use super::{Attempt, Progress, State, Unit};
use crate::config::Pipeline;
use crate::pipeline::record::{
    Begun, Change, Decided, Decision, Entry, Fixed, Job, Judged, LogDigest, Product, Question,
    Record, Started, Task, Why,
};
use crate::report::Verdict;
use crate::report::codes::pipeline::CANNOT_START;

type Folded<T = ()> = Result<T, &'static str>;

impl State {
    pub fn new(pipeline: Pipeline, begun: Begun, began: i64) -> Self {
        Self {
            steps: pipeline.steps.iter().map(|_| Progress::default()).collect(),
            pipeline,
            tree: begun.base.tree.clone(),
            approved_tree: begun.base.tree.clone(),
            begun,
            began,
            committed: None,
            landed: None,
            attempts: Vec::new(),
            questions: Vec::new(),
            fresh_from: 1,
            unapproved: None,
            blocked: None,
        }
    }

    pub fn apply(&mut self, entry: Entry) -> Folded {
        match entry.record {
            Record::Begun(_) => Err("begins the run a second time"),
            Record::Decided(decided) => self.decide(decided),
            _ if self.open_question().is_some() => Err("passes over an open question"),
            _ if self.denial().is_some() => Err("passes over a denial"),
            Record::Resumed => {
                self.fresh_from = self.attempts.len() + 1;
                Ok(())
            }
            Record::Started(started) => self.start(&started, entry.at),
            Record::Judged(judged) => self.judge(*judged, entry.at),
            Record::Fixed(fixed) => self.fix(fixed, entry.at),
            Record::Asked(question) => self.ask(question),
        }
    }

    fn start(&mut self, started: &Started, at: i64) -> Folded {
        let Started { attempt: number, job, .. } = *started;
        let step = self.position(&started.step).ok_or("names no step of the config")?;
        let config = &self.pipeline.steps[step];
        let is_part = match job {
            Job::Task(task) => task < self.tasks(step).len(),
            _ => config.each.is_none(),
        };
        if number != self.attempts.len() + 1 || !is_part {
            return Err("starts something out of turn");
        }
        let tries = self.next_try(step, job);
        let progress = &mut self.steps[step];
        if config.approval && progress.approved_trees.is_empty() {
            return Err("starts a step that nobody approved");
        }
        let begins_anew = Unit { latest: Some(number), finding: None, tries };
        match job {
            Job::Task(task) => drop(progress.tasks.insert(task, begins_anew)),
            Job::Step | Job::Look => progress.unit = begins_anew,
            Job::Fix | Job::Survey => progress.unit.latest = Some(number),
        }
        progress.fixes += u32::from(job == Job::Fix);
        if job == Job::Step && config.purpose.delivers() && config.command().is_some() {
            progress.deliveries.insert(self.tree.clone(), number);
        }
        let (tree, head) = (self.tree.clone(), self.head().id.clone());
        self.attempts.push(Attempt { number, step, job, tree, head, started: at, ended: None });
        Ok(())
    }

    fn end(&mut self, number: usize, at: i64, log: LogDigest) -> Folded<(usize, Job)> {
        let attempt = number.checked_sub(1).and_then(|index| self.attempts.get_mut(index));
        let attempt = attempt.filter(|attempt| attempt.ended.is_none());
        let attempt = attempt.ok_or("ends something that was not running")?;
        attempt.ended = Some((at, log));
        Ok((attempt.step, attempt.job))
    }

    fn judge(&mut self, mut finding: Judged, at: i64) -> Folded {
        let (step, job) = self.end(finding.attempt, at, finding.log.clone())?;
        let product = finding.product.take();
        if product.is_some() && !finding.is_green() {
            return Err("keeps something that is not green");
        }
        if !finding.report.has(&CANNOT_START) {
            self.learn_tests(step, &finding.report, job);
        }
        let (progress, purpose) = (&mut self.steps[step], self.pipeline.steps[step].purpose);
        match job {
            Job::Fix => return Err("judges a fix"),
            Job::Survey => progress.survey = Some(finding),
            Job::Task(task) => progress.tasks.entry(task).or_default().finding = Some(finding),
            _ if purpose.red_stands() && finding.report.verdict() == Verdict::Red => {
                progress.reds.insert(self.tree.clone(), finding);
            }
            Job::Step | Job::Look => progress.unit.finding = Some(finding),
        }
        product.map_or(Ok(()), |product| self.keep(step, product))
    }

    fn keep(&mut self, step: usize, product: Product) -> Folded {
        match product {
            Product::Plan(tasks) => {
                let is_sound = |task: &Task| task.needs.iter().all(|need| *need < tasks.len());
                if !tasks.iter().all(is_sound) || !self.steps[step].plan.is_empty() {
                    return Err("has a plan that cannot be followed");
                }
                self.steps[step].plan = tasks;
            }
            Product::Work(change) => self.change(step, change),
            Product::Committed(commit) if commit.tree != self.files() => {
                return Err("commits a tree that is not the run's");
            }
            Product::Committed(commit) => {
                // Later steps are about this commit, even if an earlier one had the same tree.
                let later = self.pipeline.steps.iter().zip(&mut self.steps).skip(step + 1);
                for (_, progress) in later.filter(|(later, _)| later.purpose.is_about_one_tree()) {
                    progress.unit.finding = None;
                }
                self.committed = Some(commit);
            }
            Product::Landed(commit) => self.landed = Some(commit),
        }
        Ok(())
    }

    fn change(&mut self, step: usize, Change { tree, protected }: Change) {
        self.tree = tree;
        self.unapproved = (!protected.is_empty()).then_some((step, protected));
    }

    fn fix(&mut self, fixed: Fixed, at: i64) -> Folded {
        let (step, job) = self.end(fixed.attempt, at, fixed.log)?;
        if job != Job::Fix {
            return Err("takes a gate for a fix");
        }
        fixed.change.into_iter().for_each(|change| self.change(step, change));
        self.blocked = fixed.blocked.map(|answer| (step, answer));
        self.fresh_from = self.attempts.len() + 1;
        Ok(())
    }

    fn ask(&mut self, question: Question) -> Folded {
        self.position(&question.step).ok_or("names no step of the config")?;
        if question.number != self.questions.len() + 1 || question.tree != self.tree {
            return Err("asks about something else than the run");
        }
        self.questions.push((question, None));
        Ok(())
    }

    fn decide(&mut self, decided: Decided) -> Folded {
        let open = self.open_question().filter(|open| open.number == decided.question);
        let question = open.cloned().ok_or("answers a question that is not open")?;
        let step = self.position(&question.step).ok_or("names no step of the config")?;
        let progress = &mut self.steps[step];
        match question.why {
            _ if decided.answer == Decision::Deny => {}
            Why::Approval => drop(progress.approved_trees.insert(question.tree)),
            Why::Protected(_) => (self.approved_tree, self.unapproved) = (question.tree, None),
            Why::Tries(_) => (progress.fixes_forgiven, self.blocked) = (progress.fixes, None),
            Why::Lost { .. } => {
                (progress.fixes_forgiven, self.blocked) = (progress.fixes, None);
                progress.reds.retain(|_, finding| !has_only_losses(&finding.report));
                progress.unit.finding.take_if(|finding| has_only_losses(&finding.report));
            }
            Why::Again => {
                progress.deliveries.remove(&question.tree);
                progress.unit.finding = None;
            }
        }
        self.questions[question.number - 1].1 = Some(decided);
        Ok(())
    }
}
