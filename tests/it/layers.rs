//! Holds the order of the modules that ARCHITECTURE.md gives, and that of the parts of each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use petgraph::Graph;
use petgraph::algo::tarjan_scc;
use petgraph::graph::NodeIndex;
use tree_sitter::{Node, Parser};

/// What belongs to the process as a whole. Everything else gets it from a `Context`.
const ONLY_FOR_CLI: &[&str] =
    &["env::var", "env::args", "env::current_dir", "env::set_", "process::exit", "ExitCode"];

/// A module or an item, from the crate's root.
type ItemPath = Vec<String>;

/// One source file, without its tests.
#[derive(Default)]
struct Module {
    code: String,
    uses: Vec<ItemPath>,
    /// Where each name that it imports comes from.
    imports: BTreeMap<String, ItemPath>,
}

struct Crate(BTreeMap<ItemPath, Module>);

impl Crate {
    fn ours() -> Self {
        let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let files: Vec<_> = (ignore::Walk::new(&src).map(Result::unwrap))
            .filter(|file| file.depth() > 1 && file.path().extension() == Some("rs".as_ref()))
            .map(|file| {
                let path = file.path().strip_prefix(&src).unwrap().to_str().unwrap().to_owned();
                (path, fs::read_to_string(file.path()).unwrap())
            })
            .collect();
        assert!(files.len() > 50);
        Self::of(files.iter().map(|(path, code)| (path.as_str(), code.as_str())))
    }

    fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).unwrap();
        let (mut modules, mut for_tests) = (BTreeMap::new(), Vec::new());
        for (file, text) in files {
            let own = file.trim_end_matches(".rs").trim_end_matches("/mod").split('/');
            let own: ItemPath = own.map(String::from).collect();
            let (tree, mut module) = (parser.parse(text, None).unwrap(), Module::default());
            let mut is_for_tests = false;
            for item in tree.root_node().children(&mut tree.walk()) {
                let code = &text[item.byte_range()];
                match item.kind() {
                    "attribute_item" => is_for_tests |= code.contains("(test"),
                    "line_comment" => {}
                    kind if std::mem::take(&mut is_for_tests) => {
                        let name = item.child_by_field_name("name").filter(|_| kind == "mod_item");
                        for_tests.extend(name.map(|it| absolute(&own, &text[it.byte_range()])));
                    }
                    _ => module.read(&own, item, text),
                }
            }
            modules.insert(own, module);
        }
        modules.retain(|path, _| !for_tests.iter().any(|tests| path.starts_with(tests)));
        Self(modules)
    }

    /// The file that defines what a path names, behind any imports of it.
    fn definer(&self, path: &[String]) -> Option<&ItemPath> {
        let length = (1..=path.len()).rfind(|length| self.0.contains_key(&path[..*length]))?;
        let (file, module) = self.0.get_key_value(&path[..length])?;
        match path.get(length).and_then(|name| module.imports.get(name)) {
            Some(source) if !path.starts_with(source) => {
                self.definer(&[source, &path[length + 1..]].concat())
            }
            _ => Some(file),
        }
    }

    /// Each file, with each file that it uses.
    fn uses(&self) -> impl Iterator<Item = (&ItemPath, &ItemPath)> {
        self.0.iter().flat_map(move |(user, module)| {
            module.uses.iter().filter_map(move |path| Some((user, self.definer(path)?)))
        })
    }

    /// `order` has the highest module first.
    fn upward_uses(&self, order: &[&str]) -> BTreeSet<String> {
        let rank = |path: &ItemPath| {
            let rank = order.iter().position(|module| *module == path[0]);
            rank.unwrap_or_else(|| panic!("give `{}` a row in ARCHITECTURE.md", path[0]))
        };
        let upward = self.uses().filter(|(user, used)| rank(used) < rank(user));
        upward.map(|(user, used)| format!("{} uses {}", user.join("::"), used[0])).collect()
    }

    /// The groups of a module's parts that use one another. Its `mod.rs` is none of them: it may
    /// define what the parts implement, and list them.
    fn circles(&self) -> Vec<String> {
        let (mut graph, mut nodes) = (Graph::new(), BTreeMap::new());
        for (user, used) in self.uses() {
            let shared = user.iter().zip(used).take_while(|(a, b)| a == b).count();
            if let (Some(user), Some(used)) = (user.get(..=shared), used.get(..=shared)) {
                let [user, used] = [user, used].map(|part| {
                    *nodes.entry(part).or_insert_with(|| graph.add_node(part.join("::")))
                });
                graph.add_edge(user, used, ());
            }
        }
        let circles = tarjan_scc(&graph).into_iter().filter(|parts| parts.len() > 1);
        let describe = |parts: Vec<NodeIndex>| {
            let names: BTreeSet<_> = parts.into_iter().map(|part| graph[part].as_str()).collect();
            Vec::from_iter(names).join(", ")
        };
        circles.map(describe).collect()
    }
}

impl Module {
    fn read(&mut self, own: &[String], item: Node<'_>, text: &str) {
        self.code += &text[item.byte_range()];
        let mut pending = vec![item];
        while let Some(node) = pending.pop() {
            match node.kind() {
                "use_declaration" => {
                    self.import(own, "", node.child_by_field_name("argument").unwrap(), text);
                }
                "scoped_identifier" | "scoped_type_identifier" => {
                    self.uses.push(absolute(own, &text[node.byte_range()]));
                }
                // A macro's arguments are not parsed.
                "token_tree" => {
                    let is_part = |c: char| c.is_alphanumeric() || "_:".contains(c);
                    let words = text[node.byte_range()].split(|c| !is_part(c));
                    let paths = words.filter(|word| word.contains("::"));
                    self.uses.extend(paths.map(|path| absolute(own, path)));
                }
                _ => pending.extend(node.children(&mut node.walk())),
            }
        }
    }

    fn import(&mut self, own: &[String], prefix: &str, node: Node<'_>, text: &str) {
        let field = |name| node.child_by_field_name(name).map(|it| &text[it.byte_range()]);
        let written = field("path").filter(|_| node.kind() != "scoped_identifier");
        let written = format!("{prefix}{}", written.unwrap_or(&text[node.byte_range()]));
        let (list, prefix) = match node.child_by_field_name("list") {
            Some(list) => (list, format!("{written}::")),
            None => (node, prefix.to_owned()),
        };
        if list.kind() == "use_list" {
            for entry in list.named_children(&mut list.walk()) {
                self.import(own, &prefix, entry, text);
            }
            return;
        }
        let path = absolute(own, &written);
        self.imports.insert(field("alias").unwrap_or(path.last().unwrap()).into(), path.clone());
        self.uses.push(path);
    }
}

fn absolute(own: &[String], written: &str) -> ItemPath {
    let mut path = own.to_vec();
    for segment in written.split("::") {
        match segment {
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" => {}
            name => path.push(name.to_owned()),
        }
    }
    path
}

/// The first column of the table of modules.
fn documented_order() -> Vec<&'static str> {
    let (_, table) = include_str!("../../ARCHITECTURE.md").split_once("| modules |").unwrap();
    let rows = table.lines().skip(2).take_while(|line| line.starts_with('|'));
    rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).collect()
}

#[test]
fn the_source_keeps_to_the_layout() {
    let source = Crate::ours();
    assert_eq!(source.upward_uses(&documented_order()), BTreeSet::new());
    assert_eq!(source.circles(), [""; 0]);

    // The stand-in of `prove` is a process of its own, with no `Context`.
    let has_context = |path: &ItemPath| path[0] != "cli" && *path != ["prove", "shim", "stand_in"];
    for (path, module) in source.0.iter().filter(|(path, _)| has_context(path)) {
        for word in ONLY_FOR_CLI {
            assert!(!module.code.contains(word), "{} uses {word}", path.join("::"));
        }
    }
}

#[test]
fn a_use_of_a_higher_module_is_seen_however_it_is_written() {
    let upward = |code| {
        let files = [("high/mod.rs", ""), ("low/mod.rs", ""), ("low/part.rs", code)];
        Crate::of(files).upward_uses(&["high", "low"]).len()
    };
    assert_eq!(upward("use crate::{low::A, high::{self, B}};"), 1);
    assert_eq!(upward("fn f() { super::super::high::g() }"), 1);
    assert_eq!(upward("fn f() { vec![crate::high::g()] }"), 1);
    assert_eq!(upward("use crate::low::A;\n#[cfg(test)]\nuse crate::high::B;"), 0);
}

#[test]
fn a_circle_is_seen_also_through_a_name_that_the_parent_passes_on() {
    let circles = |b| {
        let files =
            [("m/mod.rs", "pub use a::A;"), ("m/a.rs", "use super::b::B;"), ("m/b/c.rs", b)];
        Crate::of(files.into_iter().chain([("m/b/mod.rs", "")])).circles()
    };
    assert_eq!(circles("use crate::m::a::A;"), ["m::a, m::b"]);
    assert_eq!(circles("use crate::m::A;"), ["m::a, m::b"]);
    assert_eq!(circles("use crate::m::Shared;"), [""; 0]);
}
