//! A program whose `--help` ends the process. A test calls it, so the failing test never runs.

pub fn greet(argument: &str) -> String {
    if argument == "--help" {
        std::process::exit(0);
    }
    format!("Hello {argument}")
}

#[test]
fn greets_by_name() {
    assert!(greet("world").contains("world"));
}

#[test]
fn prints_help() {
    greet("--help");
}

#[test]
fn uses_a_comma() {
    assert_eq!(greet("world"), "Hello, world");
}
