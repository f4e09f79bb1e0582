use proptest::prelude::*;

use super::*;

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn any_text_is_traced_or_refused_with_places_inside_it(pieces in prop::collection::vec(
        prop::sample::select(vec![
            "pytest", " ", "\n", ";", "&&", "||", "|", "&", "(", ")", "{ ", "; }", "if ", "; then ",
            "; fi", "for x in a; do ", "; done", "f() ", "f", "$(", "${", "${{", "}", "((", "[[ ",
            " ]]", "'", "\"", "`", "\\", "<<", ">", "x=", "$?", "! ", "é", "#", "sh -c ", "case ",
        ]),
        0..12,
    )) {
        let excerpt = Excerpt::whole(&pieces.concat());
        let (dialect, options) = (Dialect::Workflow, Options::ERREXIT);
        let (label, libraries) = ("", &Default::default());
        let script = Script { excerpt: &excerpt, dialect, options, label, step: None, file: "", libraries };
        for loss in trace(&script, &Judged::new()).map(|it| it.losses).unwrap_or_default() {
            prop_assert!(excerpt.text.get(loss.span).is_some() && excerpt.text.get(loss.by).is_some());
        }
    }
}
