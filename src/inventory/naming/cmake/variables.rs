//! What each variable may hold. Methods give `None` when the work is used up.

use std::collections::{BTreeSet, HashMap};

use crate::inventory::written::Name;

/// Loops multiply, so the work is limited: this much for each byte that is read, up to the most.
const WORK_PER_BYTE: usize = 256;
const MOST_WORK: usize = 16 << 20;
/// The most values that branches may leave a variable with, unless they only add to a list.
const MOST_CHOICES: usize = 16;
const MOST_COMBINATIONS: usize = 1024;

pub struct Variables<'a> {
    /// A list has `;` between its items, and so has a value that depends on a branch.
    own: HashMap<String, String>,
    inherited: &'a HashMap<String, String>,
    /// For each open branch or scope, what the variables that it changed were before.
    earlier: Vec<HashMap<String, Option<String>>>,
    work: usize,
}

impl<'a> Variables<'a> {
    pub fn over(inherited: &'a HashMap<String, String>) -> Self {
        Self { own: HashMap::new(), inherited, earlier: Vec::new(), work: 0 }
    }

    pub fn into_own(self) -> HashMap<String, String> {
        self.own
    }

    pub fn earn(&mut self, bytes: usize) {
        self.work = bytes.saturating_mul(WORK_PER_BYTE).saturating_add(self.work).min(MOST_WORK);
    }

    pub fn spend(&mut self, work: usize) -> Option<()> {
        self.work = self.work.checked_sub(work)?;
        Some(())
    }

    pub fn known(&self, variable: &str) -> Option<&str> {
        self.own.get(variable).or_else(|| self.inherited.get(variable)).map(String::as_str)
    }

    pub fn get(&self, variable: &str) -> String {
        self.known(variable).map_or_else(|| Name::HOLE.into(), String::from)
    }

    pub fn set(&mut self, variable: &str, value: impl Into<String>) -> Option<()> {
        let value = value.into();
        self.spend(variable.len() + value.len())?;
        let before = self.own.insert(variable.to_owned(), value);
        if let Some(earlier) = self.earlier.last_mut() {
            earlier.entry(variable.to_owned()).or_insert(before);
        }
        Some(())
    }

    pub fn set_all(&mut self, values: Vec<(String, String)>) -> Option<()> {
        values.into_iter().try_for_each(|(variable, value)| self.set(&variable, value))
    }

    /// Lengthening a list costs only what is added.
    pub fn append(&mut self, variable: &str, items: &str) -> Option<()> {
        let list = self.get(variable);
        self.work += list.len() - list.len() / 64;
        self.set(variable, format!("{list};{items}"))
    }

    /// Opens a branch or a scope.
    pub fn enter(&mut self) {
        self.earlier.push(HashMap::new());
    }

    /// Undoes all since the last [`Self::enter`], and gives the values that are lost so.
    pub fn leave_scope(&mut self) -> Vec<(String, String)> {
        let mut lost = Vec::new();
        for (variable, before) in self.earlier.pop().unwrap_or_default() {
            let now = match before {
                Some(before) => self.own.insert(variable.clone(), before),
                None => self.own.remove(&variable),
            };
            lost.push((variable, now.unwrap_or_default()));
        }
        lost
    }

    /// After a branch, a variable may have what it had before or what the branch gave it.
    pub fn leave_branch(&mut self) -> Option<()> {
        for (variable, now) in self.leave_scope() {
            let before = self.get(&variable);
            if let Some(added) = now.strip_prefix(&before).and_then(|it| it.strip_prefix(';')) {
                self.append(&variable, added)?;
                continue;
            }
            self.spend(before.len())?;
            let choices: BTreeSet<_> = before.split(';').chain(now.split(';')).collect();
            // Keeping all would double a text at each branch that adds to it.
            let is_doubling = choices.len() > MOST_CHOICES && before.contains(' ');
            let either = Vec::from_iter(choices).join(";");
            self.set(&variable, if is_doubling { Name::HOLE.into() } else { either })?;
        }
        Some(())
    }

    /// An argument with its variables filled in, once for each value that they may have.
    pub fn expand(&mut self, argument: &str) -> Option<String> {
        self.spend(argument.len())?;
        let items = argument.split(';').map(|item| self.expand_item(item));
        Some(items.collect::<Option<Vec<_>>>()?.join(";"))
    }

    fn expand_item(&mut self, item: &str) -> Option<String> {
        let (mut texts, mut rest) = (vec![String::new()], item);
        while let Some((before, after)) = rest.split_once("${") {
            let (value, after) = self.reference(after)?;
            // A text that is built of lists is no name, and must not use up the work.
            if texts.len() > 1 && texts.len() * value.split(';').count() > MOST_COMBINATIONS {
                return Some(Name::HOLE.into());
            }
            let mut longer = Vec::new();
            for (text, item) in texts.iter().flat_map(|it| value.split(';').map(move |v| (it, v))) {
                self.spend(text.len() + before.len() + item.len() + 1)?;
                longer.push(format!("{text}{before}{item}"));
            }
            (texts, rest) = (longer, after);
        }
        self.spend(texts.len() * rest.len())?;
        texts.iter_mut().for_each(|text| text.push_str(rest));
        Some(texts.join(";"))
    }

    /// The value of the reference whose `${` came just before this text, and what follows it.
    fn reference<'t>(&mut self, text: &'t str) -> Option<(String, &'t str)> {
        let (mut name, mut open) = (String::new(), vec![0]);
        for (at, c) in text.char_indices() {
            match c {
                '{' if name.ends_with('$') && open.last() < Some(&name.len()) => {
                    name.pop();
                    open.push(name.len());
                }
                '}' => {
                    let value = self.get(&name.split_off(open.pop()?));
                    self.spend(value.len())?;
                    if open.is_empty() {
                        return Some((value, &text[at + 1..]));
                    }
                    name.push_str(&value);
                }
                _ => name.push(c),
            }
        }
        Some((Name::HOLE.into(), ""))
    }
}
