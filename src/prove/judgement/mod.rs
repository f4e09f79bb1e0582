//! Tells `blind` from `tolerated`. It is a pure function of what the runs showed: the facts of the
//! broken run, and the answers to questions that each take further runs.
//!
//! A fault that leaves a check green is often harmless, so `blind` needs proof.

use super::input::{InputKind, Sign};
use crate::report::Status;

/// How many witnesses a fault is tried on, and how many if nothing hints that it matters.
const MANY: usize = 8;
const FEW: usize = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Loss {
    #[default]
    None,
    Some,
    /// Over half of the files, or of all the work.
    Most,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reaction {
    #[default]
    Green,
    /// With the code that `--untrusted-exit` asks for, or with any where none is owed.
    Red,
    RedWithAnotherCode,
    NoAnswer,
}

/// What one run with a fault showed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    pub kind: InputKind,
    pub reaction: Reaction,
    pub is_emptied_answer: bool,
    /// A program was not let start, so the check could not do all that it would have.
    pub had_refusal: bool,
    pub has_plant: bool,
    pub has_mended: bool,
    /// How many tests passed when green and now, if both runs printed a runner's test run.
    pub tests_passed: Option<(u64, u64)>,
    pub loss: Loss,
    pub has_other_work: bool,
    pub took_over: bool,
}

/// A number is how many of the other witnesses to try.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    /// Does a witness lie in the broken input?
    HasOwnWitness,
    /// Is there one that is a changed word or number in its answer?
    HasOwnWordedWitness,
    WitnessTurnsGreen(usize),
    WitnessStaysRed(usize),
    /// Does a witness that stays red turn green if the input is made lax in place of broken?
    LaxInputHidesWitness(usize),
    /// Does a witness turn green that lies in a source file in which junk alone is no fault?
    DefectInSourceTurnsGreen,
    /// Does a call that names the folder, and has a witness, read there only before the rename?
    CallLosesFolder,
    /// With this fault, is the loss of another file, folder or service still noticed?
    OtherLossIsNoticed,
    /// Does the program read the project when it is run alone?
    ReadsProject,
}

/// The rules, in the order in which they are tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Noticed,
    WrongCode,
    NoAnswer,
    Mended,
    SameThroughLink,
    MostTestsLost,
    SomeTestsLost,
    Unused,
    WitnessHidden,
    SearchMissesFolder,
    DefaultApplies,
    OwnWitnessErased,
    OnlyInputGone,
    MostWorkLost,
    SomeWorkLost,
    NothingToSay,
    FallbackWorks,
    DecidesNothing,
    Unexplained,
    /// It would be `blind`, but the fallback was not let start.
    Refused,
    /// Set for the report: nothing turns the check red, and this program looks at the project.
    OnlyLookerIgnored,
}

impl Rule {
    /// `None` if the fault is not worth listing.
    pub fn status(self) -> Option<Status> {
        use Rule::*;
        Some(match self {
            Noticed | SameThroughLink => Status::Passed,
            WrongCode => Status::Conflated,
            MostTestsLost | WitnessHidden | SearchMissesFolder | OwnWitnessErased
            | OnlyInputGone | MostWorkLost | OnlyLookerIgnored => Status::Blind,
            Mended | DefaultApplies | FallbackWorks | DecidesNothing => Status::Tolerated,
            NoAnswer | SomeTestsLost | SomeWorkLost | Unexplained | Refused => Status::Suspect,
            Unused | NothingToSay => return None,
        })
    }
}

pub fn judge<E>(
    facts: &Facts,
    ask: &mut dyn FnMut(Question) -> Result<bool, E>,
) -> Result<Rule, E> {
    Ok(match facts.reaction {
        Reaction::RedWithAnotherCode if !facts.had_refusal => Rule::WrongCode,
        Reaction::Red | Reaction::RedWithAnotherCode => Rule::Noticed,
        Reaction::NoAnswer => Rule::NoAnswer,
        Reaction::Green => match at_a_glance(facts).map_or_else(|| by_witnesses(facts, ask), Ok)? {
            rule if facts.had_refusal && rule.status() == Some(Status::Blind) => Rule::Refused,
            rule => rule,
        },
    })
}

/// The rules that need no further run.
fn at_a_glance(facts: &Facts) -> Option<Rule> {
    let fewer_tests = facts.tests_passed.filter(|(before, now)| now < before);
    match fewer_tests {
        _ if facts.has_mended => Some(Rule::Mended),
        None if facts.kind == InputKind::Symlink && facts.loss == Loss::None => {
            Some(Rule::SameThroughLink)
        }
        // Losing a file of tests, or of their cases, is an edit to the suite.
        Some(_) if facts.kind.is_file() => None,
        // A runner whose output is dropped still runs its tests.
        Some(_)
            if facts.is_emptied_answer
                && facts.kind == InputKind::Program
                && facts.loss == Loss::None =>
        {
            None
        }
        Some((before, now)) if 2 * now < before => Some(Rule::MostTestsLost),
        Some(_) => Some(Rule::SomeTestsLost),
        None => None,
    }
}

fn by_witnesses<E>(
    facts: &Facts,
    ask: &mut dyn FnMut(Question) -> Result<bool, E>,
) -> Result<Rule, E> {
    let Facts { kind, loss, took_over, .. } = *facts;
    if let InputKind::Rules(sign) = kind {
        return vanished_rules(facts, sign, ask);
    }
    if facts.is_emptied_answer {
        return emptied_answer(facts, ask);
    }
    let has_own = ask(Question::HasOwnWitness)?;
    let seems_idle = loss == Loss::None && !has_own;
    let most = if seems_idle { FEW } else { MANY };
    let is_setting = matches!(kind, InputKind::Key | InputKind::Variable);
    if seems_idle && (is_setting || kind == InputKind::Product { is_read: false }) {
        let hides_plant = is_setting && facts.has_plant && ask(Question::WitnessTurnsGreen(most))?;
        return Ok(if hides_plant { Rule::WitnessHidden } else { Rule::Unused });
    }
    if ask(Question::WitnessTurnsGreen(most))? {
        return Ok(Rule::WitnessHidden);
    }
    if kind == InputKind::Folder && ask(Question::CallLosesFolder)? {
        return Ok(Rule::SearchMissesFolder);
    }
    if loss == Loss::None && has_own && ask(Question::LaxInputHidesWitness(most))? {
        return Ok(Rule::DefaultApplies);
    }
    if has_own
        && !took_over
        && matches!(kind, InputKind::Program | InputKind::Service | InputKind::Product { .. })
    {
        return Ok(Rule::OwnWitnessErased);
    }
    let stays_red = ask(Question::WitnessStaysRed(most))?;
    if !took_over && !stays_red {
        let is_data =
            matches!(kind, InputKind::File | InputKind::Product { .. } | InputKind::Service);
        if is_data && !facts.has_other_work {
            return Ok(Rule::OnlyInputGone);
        }
        if loss == Loss::Most && (kind == InputKind::Symlink || !ask(Question::OtherLossIsNoticed)?)
        {
            return Ok(Rule::MostWorkLost);
        }
    }
    Ok(match stays_red {
        _ if loss != Loss::None => Rule::SomeWorkLost,
        true if took_over => Rule::FallbackWorks,
        true if !(has_own || (kind == InputKind::Program && ask(Question::ReadsProject)?)) => {
            Rule::DecidesNothing
        }
        _ => Rule::Unexplained,
    })
}

/// Losing the subject is no fault, so a hidden witness or their name must show that these files
/// were the rules.
fn vanished_rules<E>(
    facts: &Facts,
    sign: Sign,
    ask: &mut dyn FnMut(Question) -> Result<bool, E>,
) -> Result<Rule, E> {
    let hidden = match sign {
        // Without its subject a check loads no template or plug-in either, and those mind junk.
        Sign::Faint => Question::DefectInSourceTurnsGreen,
        Sign::Name | Sign::Hint => Question::WitnessTurnsGreen(MANY),
    };
    if ask(hidden)? {
        return Ok(Rule::WitnessHidden);
    }
    let by_name = sign == Sign::Name;
    let is_helpless = by_name && !facts.took_over && !ask(Question::WitnessStaysRed(MANY))?;
    Ok(match facts.loss {
        _ if is_helpless && !facts.has_other_work => Rule::OnlyInputGone,
        Loss::Most if is_helpless => Rule::MostWorkLost,
        Loss::Most | Loss::Some if by_name => Rule::SomeWorkLost,
        _ => Rule::Unused,
    })
}

/// An empty answer may be true, so that it hides a witness elsewhere proves nothing.
fn emptied_answer<E>(
    facts: &Facts,
    ask: &mut dyn FnMut(Question) -> Result<bool, E>,
) -> Result<Rule, E> {
    Ok(match facts.loss {
        _ if !facts.took_over && ask(Question::HasOwnWordedWitness)? => Rule::OwnWitnessErased,
        Loss::Most if !facts.took_over && !ask(Question::OtherLossIsNoticed)? => Rule::MostWorkLost,
        Loss::Most | Loss::Some => Rule::SomeWorkLost,
        Loss::None => Rule::NothingToSay,
    })
}

#[cfg(test)]
mod tests;
