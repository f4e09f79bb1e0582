//! The driver's rules against a world in which anything may fail, and the run may be killed.

use std::collections::{HashMap, HashSet};

use proptest::prelude::*;

use super::{Move, State};
use crate::config::Config;
use crate::gate::Purpose;
use crate::pipeline::record::*;
use crate::pipeline::show::{Activity, rows};
use crate::report::{Item, Ledger, Policy, Profile, Status};

const CONFIG: &str = "step = [
    { name = 'plan', gate = 'plan', command = 'x' },
    { name = 'work', gate = 'files', command = 'x', each = 'plan' },
    { name = 'test', gate = 'run', command = 'x', fix = 'x', tries = 2 },
    { name = 'review', gate = 'review', command = 'x', fix = 'x' },
    { name = 'ship', gate = 'commit', command = 'x' },
    { name = 'ci', gate = 'ci', fix = 'x' },
    { name = 'deploy', gate = 'deployed', command = 'x', probe = 'x', approval = true },
]";

/// Keeps its own test run of what happened, to hold the state against.
struct World {
    state: State,
    plan: Vec<Task>,
    dice: std::vec::IntoIter<u8>,
    passed_tasks: HashSet<usize>,
    /// The last result of each step on each tree.
    results: HashMap<(usize, String), Status>,
    delivered: HashSet<(usize, String)>,
    approved: HashSet<String>,
    has_unseen_change: bool,
}

impl World {
    /// 9 once the dice are used up, which is always good news.
    fn roll(&mut self) -> u8 {
        self.dice.next().unwrap_or(9)
    }

    fn write(&mut self, record: Record) {
        self.state.apply(Entry { line: 0, at: 0, record }).unwrap();
        let is_green = rows(&self.state, Activity::Idle).iter().all(|r| r.status == Status::Passed);
        assert_eq!(is_green, self.state.next() == Move::Finish);
    }

    /// There are few trees, so that the run often comes back to one.
    fn change(&mut self) -> Change {
        self.has_unseen_change |= self.roll() == 0;
        let protected = self.has_unseen_change.then(|| "script".to_owned()).into_iter().collect();
        Change { tree: format!("tree {}", self.roll() % 3), protected }
    }

    fn check_start(&mut self, step: usize, job: Job) {
        let (purpose, key) = (self.state.step(step).purpose, (step, self.state.tree.clone()));
        if let Job::Task(task) = job {
            assert!(self.plan[task].needs.iter().all(|need| self.passed_tasks.contains(need)));
            return assert!(!self.passed_tasks.contains(&task));
        }
        assert!(!self.has_unseen_change);
        assert!(step == 0 || self.has_passed(step));
        if job == Job::Step {
            let stands = matches!(purpose, Purpose::Judge | Purpose::Review);
            assert!(!stands || self.results.get(&key) != Some(&Status::Failed));
            assert!(!matches!(purpose, Purpose::Deploy) || self.approved.contains(&key.1));
            assert!(!purpose.delivers() || self.delivered.insert(key));
        }
    }

    /// Whether every task passed, and every step before `end` on the tree as it is.
    fn has_passed(&self, end: usize) -> bool {
        let result = |step| self.results.get(&(step, self.state.tree.clone()));
        self.passed_tasks.len() == self.plan.len()
            && (2..end).all(|step| result(step) == Some(&Status::Passed))
    }

    fn attempt(&mut self, step: usize, job: Job) {
        self.check_start(step, job);
        let (attempt, tree) = (self.state.attempts.len() + 1, self.state.tree.clone());
        let name = self.state.step(step).name.clone();
        self.write(Record::Started(Started { attempt, step: name, job }));
        let (log, roll) = (LogDigest::default(), self.roll());
        if roll == 0 {
            return self.write(Record::Resumed);
        }
        if job == Job::Fix {
            let change = (roll > 1).then(|| self.change());
            let blocked = (roll == 2).then(String::new);
            let fixed = Fixed { attempt, outcome: String::new(), log, change, blocked };
            return self.write(Record::Fixed(fixed));
        }
        let faults = [Status::Unknown, Status::Failed, Status::Failed];
        let status = faults.get(usize::from(roll) - 1).copied().unwrap_or(Status::Passed);
        self.results.insert((step, tree.clone()), status);
        let product = match (job, self.state.step(step).purpose) {
            _ if status != Status::Passed => None,
            (Job::Task(task), _) => {
                self.passed_tasks.insert(task);
                Some(Product::Work(self.change()))
            }
            (_, Purpose::Plan) => Some(Product::Plan(self.plan.clone())),
            (_, Purpose::Commit) => {
                Some(Product::Committed(Commit { id: attempt.to_string(), tree }))
            }
            _ => None,
        };
        let mut ledger = Ledger::new(Profile::plain("gate"), Policy::default());
        ledger.record(Item::new("it", status));
        let judged = Judged { attempt, report: ledger.close(), tests_passed: 0, log, product };
        self.write(Record::Judged(Box::new(judged)));
    }

    fn answer(&mut self, step: usize, question: Question) {
        let answer = if self.roll() == 0 { Decision::Deny } else { Decision::Approve };
        match question.why {
            Why::Approval => drop(self.approved.insert(question.tree)),
            Why::Again => drop(self.delivered.remove(&(step, question.tree))),
            Why::Protected(_) => self.has_unseen_change = false,
            Why::Tries(_) | Why::Lost { .. } => {}
        }
        let (question, by) = (question.number, String::new());
        self.write(Record::Decided(Decided { question, answer, by, proof: Proof::Unsigned }));
    }

    /// Whether the run came to be green.
    fn play(&mut self) -> bool {
        for _ in 0..300 {
            match (self.state.next(), self.state.open_question().cloned()) {
                (Move::Finish, _) => return true,
                _ if self.state.denial().is_some() => return false,
                (Move::Stop(step), Some(question)) => self.answer(step, question),
                (Move::Stop(_), None) => self.write(Record::Resumed),
                (Move::Ask(step, why), _) => {
                    self.write(Record::Asked(self.state.question(step, why)))
                }
                (Move::Start(step, job), _) => self.attempt(step, job),
                (Move::Tasks(step), _) => {
                    let task = self.state.ready_tasks(step).last().unwrap();
                    self.attempt(step, Job::Task(task));
                }
            }
        }
        // Only a fix that keeps coming back to a red tree goes on for ever.
        assert!(self.results.values().any(|status| *status == Status::Failed));
        false
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn a_run_is_green_only_if_every_task_and_every_step_passed_on_its_last_tree(
        graph in prop::collection::vec(any::<u8>(), 1..8),
        dice in prop::collection::vec(0..10_u8, 0..80),
    ) {
        let task = |(id, edges): (usize, &u8)| Task {
            id: id.to_string(),
            needs: (0..id).filter(|need| edges >> need & 1 == 1).collect(),
            ..Task::default()
        };
        let is_lucky = dice.iter().all(|roll| *roll > 3);
        let pipeline = Config::parse("config", CONFIG.to_owned()).unwrap().pipeline;
        let mut world = World {
            state: State::new(pipeline, Begun::default(), 0),
            plan: graph.iter().enumerate().map(task).collect(),
            dice: dice.into_iter(),
            passed_tasks: HashSet::new(),
            results: HashMap::new(),
            delivered: HashSet::new(),
            approved: HashSet::new(),
            has_unseen_change: false,
        };
        let is_green = world.play();
        prop_assert_eq!(is_green, world.has_passed(7) && world.state.denial().is_none());
        prop_assert!(is_green || !is_lucky);
    }
}
