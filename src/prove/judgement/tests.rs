//! Each rule, next to the nearest case in which it does not apply.

use Question::*;

use super::*;

fn of(kind: InputKind) -> Facts {
    Facts { kind, has_other_work: true, ..Facts::default() }
}

/// The rule that fits if exactly these questions are answered with yes.
fn rule(facts: Facts, yes: &[Question]) -> Rule {
    judge::<()>(&facts, &mut |question| Ok(yes.contains(&question))).unwrap()
}

#[test]
fn noticed() {
    assert_eq!(rule(Facts { reaction: Reaction::Red, ..of(InputKind::File) }, &[]), Rule::Noticed);
}

#[test]
fn wrong_code() {
    let facts = Facts { reaction: Reaction::RedWithAnotherCode, ..of(InputKind::Program) };
    assert_eq!(rule(facts, &[]), Rule::WrongCode);
    assert_eq!(rule(Facts { had_refusal: true, ..facts }, &[]), Rule::Noticed);
}

#[test]
fn no_answer() {
    assert_eq!(
        rule(Facts { reaction: Reaction::NoAnswer, ..of(InputKind::Service) }, &[]),
        Rule::NoAnswer
    );
}

#[test]
fn mended() {
    let facts = Facts { has_mended: true, has_other_work: false, ..of(InputKind::File) };
    assert_eq!(rule(facts, &[]), Rule::Mended);
}

#[test]
fn same_through_link() {
    assert_eq!(rule(of(InputKind::Symlink), &[]), Rule::SameThroughLink);
    let fewer_tests = Facts { tests_passed: Some((4, 3)), ..of(InputKind::Symlink) };
    assert_eq!(rule(fewer_tests, &[]), Rule::SomeTestsLost);
}

#[test]
fn tests_lost() {
    let left = |kind, now| rule(Facts { tests_passed: Some((4, now)), ..of(kind) }, &[]);
    assert_eq!(left(InputKind::Variable, 1), Rule::MostTestsLost);
    assert_eq!(left(InputKind::Variable, 2), Rule::SomeTestsLost);
    assert_eq!(left(InputKind::Variable, 4), Rule::Unused);
    assert_eq!(left(InputKind::File, 1), Rule::Unexplained);
}

#[test]
fn unused() {
    let hidden = [WitnessTurnsGreen(FEW)];
    for kind in [InputKind::Key, InputKind::Variable, InputKind::Product { is_read: false }] {
        assert_eq!(rule(of(kind), &hidden), Rule::Unused);
    }
    assert_eq!(rule(Facts { has_plant: true, ..of(InputKind::Key) }, &hidden), Rule::WitnessHidden);
}

#[test]
fn witness_hidden() {
    let hidden = [WitnessTurnsGreen(MANY)];
    assert_eq!(rule(of(InputKind::Key), &[HasOwnWitness, hidden[0]]), Rule::WitnessHidden);
    assert_eq!(
        rule(Facts { loss: Loss::Some, ..of(InputKind::Program) }, &hidden),
        Rule::WitnessHidden
    );
    assert_eq!(rule(of(InputKind::Program), &hidden), Rule::Unexplained);
}

#[test]
fn search_misses_folder() {
    let stays_red = WitnessStaysRed(FEW);
    assert_eq!(
        rule(of(InputKind::Folder), &[stays_red, CallLosesFolder]),
        Rule::SearchMissesFolder
    );
    assert_eq!(rule(of(InputKind::Folder), &[stays_red]), Rule::DecidesNothing);
}

#[test]
fn default_applies() {
    let yes = [HasOwnWitness, WitnessStaysRed(MANY), LaxInputHidesWitness(MANY)];
    assert_eq!(rule(of(InputKind::Key), &yes), Rule::DefaultApplies);
    assert_eq!(rule(of(InputKind::Program), &yes), Rule::DefaultApplies);
    assert_eq!(rule(Facts { loss: Loss::Some, ..of(InputKind::Key) }, &yes), Rule::SomeWorkLost);
}

#[test]
fn own_witness_erased() {
    assert_eq!(rule(of(InputKind::Program), &[HasOwnWitness]), Rule::OwnWitnessErased);
    assert_eq!(rule(of(InputKind::Key), &[HasOwnWitness]), Rule::Unexplained);
    let emptied = Facts { is_emptied_answer: true, ..of(InputKind::Service) };
    assert_eq!(rule(emptied, &[HasOwnWordedWitness]), Rule::OwnWitnessErased);
}

#[test]
fn only_input_gone() {
    let alone = |kind| Facts { has_other_work: false, ..of(kind) };
    assert_eq!(rule(alone(InputKind::File), &[]), Rule::OnlyInputGone);
    assert_eq!(rule(alone(InputKind::Program), &[]), Rule::Unexplained);
    assert_eq!(rule(Facts { took_over: true, ..alone(InputKind::File) }, &[]), Rule::Unexplained);
}

#[test]
fn most_work_lost() {
    let lost = |kind| Facts { loss: Loss::Most, ..of(kind) };
    assert_eq!(rule(lost(InputKind::Program), &[]), Rule::MostWorkLost);
    assert_eq!(rule(lost(InputKind::Symlink), &[OtherLossIsNoticed]), Rule::MostWorkLost);
    assert_eq!(
        rule(Facts { is_emptied_answer: true, ..lost(InputKind::Program) }, &[]),
        Rule::MostWorkLost
    );
}

#[test]
fn some_work_lost() {
    let lost = Facts { loss: Loss::Most, ..of(InputKind::Program) };
    assert_eq!(rule(lost, &[OtherLossIsNoticed]), Rule::SomeWorkLost);
    assert_eq!(rule(lost, &[WitnessStaysRed(MANY)]), Rule::SomeWorkLost);
    assert_eq!(rule(Facts { loss: Loss::Some, ..lost }, &[]), Rule::SomeWorkLost);
}

#[test]
fn nothing_to_say() {
    let emptied = Facts { is_emptied_answer: true, ..of(InputKind::Program) };
    assert_eq!(rule(emptied, &[HasOwnWitness, WitnessTurnsGreen(MANY)]), Rule::NothingToSay);
}

#[test]
fn fallback_works() {
    let facts = Facts { took_over: true, ..of(InputKind::Program) };
    assert_eq!(rule(facts, &[HasOwnWitness, WitnessStaysRed(MANY)]), Rule::FallbackWorks);
    assert_eq!(rule(facts, &[HasOwnWitness]), Rule::Unexplained);
}

#[test]
fn decides_nothing() {
    assert_eq!(rule(of(InputKind::Program), &[WitnessStaysRed(FEW)]), Rule::DecidesNothing);
    assert_eq!(
        rule(of(InputKind::Program), &[WitnessStaysRed(FEW), ReadsProject]),
        Rule::Unexplained
    );
}

#[test]
fn refused() {
    assert_eq!(
        rule(Facts { had_refusal: true, ..of(InputKind::Program) }, &[HasOwnWitness]),
        Rule::Refused
    );
}

#[test]
fn vanished_rules() {
    let lost = |sign| Facts { loss: Loss::Most, ..of(InputKind::Rules(sign)) };
    assert_eq!(rule(lost(Sign::Faint), &[DefectInSourceTurnsGreen]), Rule::WitnessHidden);
    assert_eq!(rule(lost(Sign::Faint), &[WitnessTurnsGreen(MANY)]), Rule::Unused);
    assert_eq!(rule(lost(Sign::Hint), &[WitnessTurnsGreen(MANY)]), Rule::WitnessHidden);
    assert_eq!(rule(lost(Sign::Hint), &[]), Rule::Unused);
    assert_eq!(rule(lost(Sign::Name), &[]), Rule::MostWorkLost);
    assert_eq!(rule(lost(Sign::Name), &[WitnessStaysRed(MANY)]), Rule::SomeWorkLost);
    let alone = Facts { loss: Loss::None, has_other_work: false, ..lost(Sign::Name) };
    assert_eq!(rule(alone, &[]), Rule::OnlyInputGone);
}
