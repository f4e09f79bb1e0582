//! Which systems a GitHub job runs on.

use super::yaml::{field, strings};
use crate::input::yaml::Node;
use crate::syntax::expression::{Expression, Function};
use crate::syntax::name::has_word;

#[derive(Clone, Copy)]
pub struct Systems {
    pub windows: bool,
    pub unix: bool,
}

const WINDOWS: &str = "windows win win32 win64 windows2019 windows2022";

impl Systems {
    /// Neither, if the labels do not tell.
    pub fn of(job: &Node) -> Self {
        let labels = job.get("runs-on").map(strings).unwrap_or_default();
        let legs = labels.iter().flat_map(|label| matrix_values(job, label));
        let labels: Vec<_> = labels.iter().copied().chain(legs).map(str::to_lowercase).collect();
        Self {
            windows: labels.iter().any(|label| has_word(label, WINDOWS)),
            unix: labels.iter().any(|label| has_word(label, "ubuntu linux macos")),
        }
    }

    /// Those that are left under an `if:`. Windows is left only where that is certain.
    pub fn under(self, condition: &Expression) -> Self {
        let is_about_systems =
            |it: &str| ["matrix", "runner.os", "inputs."].iter().any(|start| it.starts_with(start));
        let mut about_systems = (condition.requirements().iter())
            .filter(|requirement| requirement.contexts().any(is_about_systems))
            .flat_map(Expression::parts)
            .peekable();
        if about_systems.peek().is_none() {
            return self;
        }
        let is_negative = about_systems
            .any(|part| matches!(part, Expression::Not(it) if !it.is_call_of(Function::Cancelled)));
        let has_choice = condition.parts().any(|part| matches!(part, Expression::Any(_)));
        let mut names = condition.texts().chain(condition.contexts());
        match (names.any(|name| has_word(&name.to_lowercase(), WINDOWS)), is_negative) {
            (true, false) => Self { windows: true, unix: self.unix && has_choice },
            (true, true) => Self { windows: false, unix: true },
            _ => Self { windows: self.windows && !self.unix, unix: self.unix },
        }
    }
}

/// The values that `matrix.a.b` in a label can have.
fn matrix_values<'n>(job: &'n Node, label: &str) -> Vec<&'n str> {
    let Some(matrix) = job.get("strategy").and_then(|it| it.get("matrix")) else {
        return Vec::new();
    };
    let mut values = Vec::new();
    let label = Expression::within(label);
    for path in label.contexts().filter_map(|it| it.strip_prefix("matrix.")).take(8) {
        let mut keys = path.split('.');
        let axis = keys.next().unwrap_or_default();
        let listed = |key| field(matrix, key).map_or(&[][..], Node::items);
        let excluded = listed("exclude").iter().filter(|leg| leg.entries().len() == 1);
        let excluded: Vec<_> =
            excluded.filter_map(|leg| field(leg, axis)?.text()).take(64).collect();
        let own =
            listed(axis).iter().filter(|it| it.text().is_none_or(|it| !excluded.contains(&it)));
        let legs = own.chain(listed("include").iter().filter_map(|leg| field(leg, axis)));
        values.extend(legs.filter_map(|leg| keys.clone().try_fold(leg, field)).flat_map(strings));
    }
    values
}
