//! TAP at the edges of its grammar, where a careless reader loses a failure or gains a pass.

use crate::recorded::printing;
use crate::support::Project;

#[test]
fn a_hash_in_a_name_is_no_directive() {
    printing("", "1..2\nok 1\nnot ok 2 - list # TODO\n").green().counts("1 passed, 1 xfailed");
    for name in [r"list \# TODO", "list#todo"] {
        printing("", &format!("1..2\nok 1\nnot ok 2 - {name}\n")).red("tests-failed");
    }
}

#[test]
fn a_parent_in_braces_is_no_evidence() {
    let parent_of =
        |subtest| printing("", &format!("1..1\nok 1 - all {{\n    1..1\n    {subtest}\n}}\n"));
    parent_of("ok 1 - boils").green().counts("1 passed");
    parent_of("ok 1 - boils # SKIP").untrusted("nothing-passed").counts("1 skipped");
}

#[test]
fn a_parent_with_no_subtest_is_no_pass() {
    printing("", "1..1\n    1..1\n    ok 1\nok 1 - all\n").green().counts("1 passed");
    printing("", "1..1\n    1..0\nok 1 - all\n").untrusted("nothing-passed").counts("1 skipped");
}

#[test]
fn a_name_that_ends_in_a_brace_keeps_its_result() {
    printing("", "1..2\nok 1 - reads {\nok 2\n").green().counts("2 passed");
    printing("", "1..2\nnot ok 1 - reads {\nok 2\n").red("tests-failed");
}

#[test]
fn a_numbered_result_past_the_plan_is_one_too_many() {
    printing("", "1..2\nok 1\nok 2\nok\n").green().counts("2 passed");
    printing("", "1..2\nok 1\nok 2\nok 3\n").untrusted("counts-disagree");
}

#[test]
fn a_yaml_block_holds_no_result_and_hides_none() {
    let block = "  ---\n  output: |\n    ...\n    1..2\n    ok 1\n    ok 2\n";
    printing("", &format!("1..2\nok 1\n{block}  ...\nok 2\n")).green().counts("2 passed");
    printing("", &format!("1..1\nok 1\n{block}1..1\nnot ok 1\n"))
        .red("tests-failed")
        .counts("1 passed, 1 failed");
}

#[test]
fn indented_text_before_a_stream_is_no_part_of_it() {
    printing("", "  1..1\n  ok 1\n1..1\nok 1\n").green().counts("1 passed");
    printing("", "  1..1\n  ok 1\n1..0\n").untrusted("nothing-seen");
}

#[test]
fn a_file_that_starts_with_a_result_is_read_whatever_its_name() {
    let folder = Project::new().file("a.tap", "1..1\nok 1\n");
    folder.write("b.out", "ok, all done\n");
    folder.judge("reports .").green().counts("1 passed");
    folder.write("b.out", "not ok 1 - pours\n1..1\n");
    folder.judge("reports .").red("tests-failed");
}

#[test]
fn each_number_comes_once_in_any_order() {
    printing("", "1..3\nok 1\nok 3\nok 2\n").green();
    printing("", "1..3\nok 1\nok 2\nok 2\n").untrusted("counts-disagree");
}

#[test]
fn a_stream_that_dies_at_its_start_is_not_merged_into_the_next() {
    let whole = "TAP version 13\n1..1\nok 1\n";
    printing("", &format!("{whole}{whole}")).green().counts("2 passed");
    printing("", &format!("TAP version 13\n{whole}")).untrusted("stopped-early");
}
