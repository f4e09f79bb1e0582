use super::*;

fn names(text: &str) -> Result<String, SyntaxError> {
    let tree = parse(text, 0..text.len(), Dialect::Workflow)?;
    Ok(tree.root.commands().map(Simple::name).collect::<Vec<_>>().join(" "))
}

#[test]
fn the_commands_are_found_in_awkward_scripts() {
    for (text, commands) in [
        ("a <<A <<-'B' | b\nno )\nA\n\tno\n\tB\nc", "a b c"),
        ("a \"$(case $x in y) b;; esac)\"; c", "a c"),
        ("a $(cat <<E\n)\nE\n) && b", "a b"),
        ("a ${x:-\"}\"} ${y/\\}/'}'} \"${z:-it's}\"; b", "a b"),
        ("[[ $x =~ ^(a|#b)$ && ( -n y ) ]] && a", "[[ a"),
        ("((a) | b); ((x > 1)); c $((1 << 2))", "a b (( c"),
        ("case x in (a|b) c ;& @(d|e)) f ;;& *) g\nesac", "c f g"),
        ("for ((;;)) { a; }; for x do b; done", "a b"),
        ("function a::b { c; }; d-e () ( f ); time { g; }", "c f g"),
        ("declare -A x=([a]=1 # )\n); 2>&1 a &>b <(c) {d}>e", "declare a"),
        ("a\\\r\n b\r\nif c; then\r\n d\r\nfi\r\n", "a c d"),
        ("a ${{ x && 'it''s }}' }} '${{ y['z'] }}'; b", "a b"),
        ("a $'\\'' `b \\`c\\`` d#e; f", "a f"),
        ("declare -A x=\\\n([a]=1); b", "declare b"),
        ("a; exit 0\nany ( text", "a exit"),
        ("if a; then { b; }\\\n || c; else d; fi", "a b c d"),
        ("[[ !( -v a || -v b )]] && [[ $x == !(y|z) ]] && c", "[[ [[ c"),
    ] {
        assert_eq!(names(text).as_deref(), Ok(commands), "{text}");
    }
}

#[test]
fn what_only_ksh_accepts_is_read_only_for_ksh() {
    for text in ["typeset -a rows=( (a=1 b=2) (a=3) )", "for x in a; do; b; done"] {
        assert!(parse(text, 0..text.len(), Dialect::Korn).is_ok(), "{text}");
        assert!(parse(text, 0..text.len(), Dialect::Plain).is_err(), "{text}");
    }
}

#[test]
fn an_error_is_at_what_is_left_open_or_out_of_place() {
    for (text, place) in [
        ("a; if b; then c", 3),
        ("a \"b", 2),
        ("a; fi", 3),
        ("a &&", 4),
        ("a $(b", 2),
        ("a | | b", 4),
    ] {
        assert!(
            matches!(names(text), Err(SyntaxError::Invalid { at, .. }) if at == place),
            "{text}"
        );
    }
}
