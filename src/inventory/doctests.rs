//! The examples in documentation that Rust and Python run as tests.
//!
//! Nothing demands that one runs, so they are not listed. A result that names one is looked up in
//! the file that it names.

use std::collections::HashMap;

use super::written::Language;
use crate::input::read_text;
use crate::process::Context;
use crate::report::Item;
use crate::syntax::path::{file_name, joined_path, tails};
use crate::syntax::source::{SIZE_LIMIT, Syntax, Tree};

/// Where a module or a document lies that is named without its folder.
const HOMES: [&str; 7] = ["", "src", "lib", "doc", "docs", "test", "tests"];
const MOST_PARTS: usize = 12;

/// Whether a result is named as one: `src/lib.rs - Cart::add (line 3)`, or pytest's `shop/cart.py::shop.cart.Cart.add`.
pub fn is_doctest(result: &Item) -> bool {
    let in_python = |(file, rest): (&str, &str)| {
        file.ends_with(".py") && rest.split(['[', ' ']).next().is_some_and(|it| it.contains('.'))
    };
    rust_place(&result.name).is_some() || result.name.split_once("::").is_some_and(in_python)
}

fn rust_place(name: &str) -> Option<(&str, usize)> {
    let (path, rest) = name.split_once(" - ")?;
    let line = rest.rsplit_once("(line ")?.1.split_once(')')?.0.parse().ok()?;
    Some((path.rsplit("::").next()?, line))
}

/// Where the doctests of one file are.
#[derive(Default)]
struct Places {
    /// The lines at which a block of code starts, in order.
    blocks: Vec<usize>,
    /// The first line at which a macro or an attribute puts documentation together. rustdoc counts
    /// on from there, in a text that is in no file.
    generated: Option<usize>,
    /// The classes and functions with a docstring that has one, as `Cart.add`. Empty for the file.
    owners: Vec<String>,
}

pub struct Doctests<'a> {
    context: &'a Context,
    files: HashMap<String, Places>,
}

impl<'a> Doctests<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, files: HashMap::new() }
    }

    /// Whether a doctest is written where this result says.
    pub fn explain(&mut self, result: &Item) -> bool {
        if let Some((path, line)) = rust_place(&result.name) {
            // Cargo counts from the workspace, which may lie above the working directory.
            return tails(path).take(MOST_PARTS).any(|path| {
                let places = self.places(&joined_path("", path));
                places.blocks.binary_search(&line).is_ok()
                    || places.generated.is_some_and(|first| first <= line)
            });
        }
        let (file, dotted) = result.name.rsplit_once("::").unwrap_or(("", &result.name));
        let file = result.path.as_deref().unwrap_or(file);
        if dotted.contains([' ', '[']) {
            return false;
        }
        let mut has = |path: &str, owner: &str| {
            let owner = if owner.starts_with("__test__.") { "__test__" } else { owner };
            self.places(path).owners.iter().any(|it| it == owner)
        };
        // unittest calls a document `README_rst`.
        let document = dotted.rsplit_once('_').map(|(stem, end)| format!("{stem}.{end}"));
        let mut documents = [file.to_owned()].into_iter().chain(in_homes(document.as_slice()));
        if documents.any(|path| is_document(&path) && has(&path, "")) {
            return true;
        }
        let parts: Vec<_> = dotted.split('.').take(MOST_PARTS).collect();
        (1..=parts.len()).rev().any(|length| {
            let (module, owner) = (parts[..length].join("/"), parts[length..].join("."));
            let forms = [format!("{module}.py"), format!("{module}/__init__.py")];
            let named = forms.iter().any(|it| file.ends_with(it)).then(|| file.to_owned());
            named.into_iter().chain(in_homes(&forms)).any(|path| has(&path, &owner))
        })
    }

    fn places(&mut self, path: &str) -> &Places {
        let is_inside = !path.starts_with('/') && !path.starts_with("..");
        self.files.entry(path.to_owned()).or_insert_with(|| {
            let text = is_inside.then(|| read_text(self.context, path.as_ref(), SIZE_LIMIT).ok());
            let text = text.flatten().unwrap_or_default();
            match Language::of(path) {
                Some(Language::Python) => {
                    Places { owners: owners(path, &text), ..Places::default() }
                }
                _ => places_in(&text),
            }
        })
    }
}

fn in_homes(names: &[String]) -> impl Iterator<Item = String> {
    HOMES.iter().flat_map(move |home| names.iter().map(move |name| joined_path(home, name)))
}

fn is_document(path: &str) -> bool {
    let end = file_name(path).rsplit_once('.').map(|(_, end)| end);
    matches!(end, Some("rst" | "md" | "txt" | "doctest"))
}

/// Of Rust's comments, or of a document.
fn places_in(text: &str) -> Places {
    let mut places = Places {
        owners: Vec::from_iter(text.contains(">>>").then(String::new)),
        ..Places::default()
    };
    for (number, line) in (1..).zip(text.lines()) {
        let code = line.trim_start();
        let comment = ["///", "//!", "/**", "/*!", "*"].iter().find_map(|it| code.strip_prefix(it));
        let words = comment.unwrap_or(line);
        if words.contains("```")
            || words.contains("~~~")
            || comment.is_some_and(|it| it.starts_with("    "))
        {
            places.blocks.push(number);
        }
        let signs = ["doc = ", "doc=", "doc_comment!", "doctest!"];
        if comment.is_none() && signs.iter().any(|it| code.contains(it)) {
            places.generated.get_or_insert(number);
        }
    }
    places
}

fn owners(path: &str, text: &str) -> Vec<String> {
    let may_have_one = text.contains(">>>") || text.contains("__doc__");
    let Some(tree) = may_have_one.then(|| Tree::of_file(path, text)).flatten() else {
        return Vec::new();
    };
    let owner = |node: Syntax<'_>| {
        let name = match node.assignment() {
            Some((target, _)) if target.text().starts_with("__test__") => Some("__test__"),
            // It may be a copy of a docstring that lies elsewhere.
            Some((target, _)) => Some(target.text().strip_suffix(".__doc__")?),
            None if node.kind() == "string" && node.text().contains(">>>") => None,
            None => return None,
        };
        let definitions =
            node.ancestors().filter(|it| it.is_definition()).map(Syntax::function_name);
        let mut names: Vec<_> = name.into_iter().chain(definitions).collect();
        names.reverse();
        Some(names.join("."))
    };
    tree.root().descendants().filter_map(owner).collect()
}
