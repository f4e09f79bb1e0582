//! Who influences whom in a script, and which of them reach the exit code.

use std::collections::HashMap;

use crate::syntax::shell::Node;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Vertex(u32);

pub const EXIT: Vertex = Vertex(0);
pub const NOWHERE: Vertex = Vertex(1);

/// Whether a node is run at all.
pub fn runs(node: &Node<'_>) -> Vertex {
    Vertex(2 + 3 * node.id as u32)
}

/// What a node is given: its arguments, its input, or its condition.
pub fn reads(node: &Node<'_>) -> Vertex {
    Vertex(3 + 3 * node.id as u32)
}

/// What a node writes.
pub fn output(node: &Node<'_>) -> Vertex {
    Vertex(4 + 3 * node.id as u32)
}

pub struct Graph {
    first_name: usize,
    names: HashMap<String, Vertex>,
    /// The influenced vertex first, since the search goes backwards.
    edges: Vec<(u32, u32)>,
    reaches_exit: Vec<bool>,
}

impl Graph {
    pub fn new(nodes: usize) -> Self {
        let (names, reaches_exit) = Default::default();
        let edges = Vec::with_capacity(6 * nodes);
        Self { first_name: 2 + 3 * nodes, names, edges, reaches_exit }
    }

    pub fn name(&mut self, name: &str) -> Vertex {
        self.find(name).unwrap_or_else(|| {
            let vertex = Vertex((self.first_name + self.names.len()) as u32);
            self.names.insert(name.to_owned(), vertex);
            vertex
        })
    }

    pub fn variable(&mut self, name: &str) -> Vertex {
        self.name(&["$", name].concat())
    }

    pub fn find(&self, name: &str) -> Option<Vertex> {
        self.names.get(name).copied()
    }

    pub fn link(&mut self, from: Vertex, to: Vertex) {
        if to != NOWHERE {
            self.edges.push((to.0, from.0));
        }
    }

    pub fn solve(&mut self) {
        let mut edges = std::mem::take(&mut self.edges);
        edges.sort_unstable();
        self.reaches_exit = vec![false; self.first_name + self.names.len()];
        let mut pending = vec![EXIT.0];
        while let Some(vertex) = pending.pop() {
            if !std::mem::replace(&mut self.reaches_exit[vertex as usize], true) {
                let sources = &edges[edges.partition_point(|(to, _)| *to < vertex)..];
                pending.extend(sources.iter().take_while(|it| it.0 == vertex).map(|it| it.1));
            }
        }
    }

    pub fn decides(&self, vertex: Vertex) -> bool {
        self.reaches_exit[vertex.0 as usize]
    }

    pub fn into_deciding_names(self) -> Vec<String> {
        let deciding = self.names.into_iter().filter(|(_, it)| self.reaches_exit[it.0 as usize]);
        deciding.map(|(name, _)| name).collect()
    }
}
