//! What holds for any suite and for any damage to one.

use proptest::prelude::*;

use super::*;
use crate::fuzz::bench::Bench;
use crate::report::Status;

/// A file's name, its text for these suites and tests, and a runner's name for one of them.
type Writer = (&'static str, fn(&str, &str) -> String, fn(&str, &str) -> String);

const WRITERS: [Writer; 5] = [
    (
        "test_a.py",
        |s, t| format!("class Test{s}:\n  def test_{t}(self):\n    assert 'é'\n"),
        |s, t| format!("test_a.py::Test{s}::test_{t}[1]"),
    ),
    (
        "a.test.ts",
        |s, t| format!("describe('{s}', () => {{ it('{t}', () => {{ expect('é').ok }}) }});\n"),
        |s, t| format!("{s} {t}"),
    ),
    (
        "a.rs",
        |s, t| format!("mod m{s} {{ #[test] fn t{t}() {{ assert!('é') }} }}\n"),
        |s, t| format!("m{s}::t{t}"),
    ),
    (
        "a_spec.rb",
        |s, t| format!("describe '{s}' do\n  it('{t}') {{ assert 'é' }}\nend\n"),
        |s, t| format!("{s} {t}"),
    ),
    (
        "ATest.java",
        |s, t| format!("class C{s} {{ @Test void t{t}() {{ fail(\"é\"); }} }}\n"),
        |s, t| format!("C{s} › t{t}()"),
    ),
];

fn read(path: &str, text: &str) -> Inventory {
    let texts = [(path.to_owned(), text.to_owned())];
    Inventory::of_texts(&Bench::new().context(b""), &texts, Detail::Bodies).unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn each_result_is_matched_to_its_own_test_alone(
        (path, write, name) in prop::sample::select(&WRITERS[..]),
        tests in prop::collection::btree_map("[ab]{1,3}", "[xy]{1,2}", 1..6),
    ) {
        let text: String = tests.iter().map(|(suite, test)| write(suite, test)).collect();
        let results: Vec<_> = tests.iter().map(|(suite, test)| Item::new(name(suite, test), Status::Passed)).collect();
        for (test, found) in read(path, &text).match_results(&results).into_iter().enumerate() {
            prop_assert_eq!(found.tests, [TestId { file: 0, test }]);
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_has_spans_inside_its_text(
        (path, write, _) in prop::sample::select(&WRITERS[..]),
        at in 0..120_usize,
        lost in 0..8_usize,
        noise in "[(){}\\[\\]'\"\n.é#:@! ]{0,3}",
    ) {
        let whole = write("a", "x") + &write("b", "y");
        let text = format!("{}{noise}{}", &whole[..whole.floor_char_boundary(at)], &whole[whole.floor_char_boundary(at + lost)..]);
        let inventory = read(path, &text);
        prop_assert_eq!(inventory.files.len() + inventory.unreadable.len(), 1);
        for (_, test) in inventory.tests() {
            let sites = test.body.assertions.iter().flat_map(|it| [&it.span, &it.site]);
            for span in sites.chain([&test.span, &test.body.span]) {
                prop_assert!(text.get(span.clone()).is_some());
            }
        }
    }
}
