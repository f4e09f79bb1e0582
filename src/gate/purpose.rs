//! What a gate does as a step of a pipeline.

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Judge,
    /// It runs the `[check.*]` tables.
    Checks,
    Plan,
    Work,
    Review,
    Ci,
    Commit,
    Merge,
    Deploy,
}

impl Purpose {
    pub fn judges(self) -> bool {
        matches!(self, Self::Judge | Self::Checks | Self::Review | Self::Ci)
    }

    pub fn is_for_an_agent(self) -> bool {
        matches!(self, Self::Plan | Self::Work | Self::Review)
    }

    pub fn delivers(self) -> bool {
        matches!(self, Self::Commit | Self::Merge | Self::Deploy)
    }

    /// A reviewer that is asked twice may say yes. CI that is run again may truly pass.
    pub fn red_stands(self) -> bool {
        self.judges() && self != Self::Ci
    }

    /// Whether its verdict ends when the run's tree changes.
    pub fn is_about_one_tree(self) -> bool {
        !matches!(self, Self::Plan | Self::Work)
    }
}
