//! Items in bounded memory: the counts are exact, and names are kept up to a limit.

use super::{Counts, Item, Status, secrets};

/// The most items of one status that are kept by name.
pub const KEPT_PER_STATUS: u64 = 100_000;

/// From this many items on, the way in which they are handled shows in the time of a run.
const MANY: usize = 4000;

/// Exact counts, and as many of the counted items as are known by name and fit.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    counts: Counts,
    kept: Counts,
    /// Kept by the tally that this one will be merged into.
    kept_before: Counts,
    items: Vec<Item>,
}

impl Tally {
    /// An empty tally that builds no item which this one would have no room for.
    pub fn continuation(&self) -> Self {
        Self {
            kept_before: self.kept.iter().chain(self.kept_before.iter()).collect(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, item: Item) {
        self.add_with(item.status, || item);
    }

    /// Counts an item, and builds it only if it will be kept.
    #[inline]
    pub fn add_with(&mut self, status: Status, item: impl FnOnce() -> Item) {
        self.counts.add(status, 1);
        if self.has_room_for(status) {
            self.keep(status, item);
        }
    }

    /// Counts `count` items, and takes as many of them as will be kept.
    pub fn add_many(&mut self, status: Status, count: u64, mut items: impl Iterator<Item = Item>) {
        self.counts.add(status, count);
        while self.has_room_for(status)
            && let Some(item) = items.next()
        {
            self.keep(status, || item);
        }
    }

    // Out of line, so that the loop which only counts stays small.
    #[inline(never)]
    fn keep(&mut self, status: Status, item: impl FnOnce() -> Item) {
        self.kept.add(status, 1);
        self.items.push(item().with_status(status));
    }

    /// Gives a name to one that was counted without, if there is one with this status.
    pub fn name(&mut self, item: Item) {
        if self.kept[item.status] < self.counts[item.status] {
            self.counts.subtract(item.status, 1);
            self.add(item);
        }
    }

    pub fn add_unnamed(&mut self, status: Status, count: u64) {
        self.counts.add(status, count);
    }

    #[inline]
    pub fn has_room_for(&self, status: Status) -> bool {
        self.kept[status] + self.kept_before[status] < KEPT_PER_STATUS
    }

    /// Whether a merge would keep every name of `other`.
    pub fn has_room_for_all(&self, other: &Self) -> bool {
        let mut kept = other.kept.iter();
        kept.all(|(status, n)| self.kept[status] + self.kept_before[status] + n <= KEPT_PER_STATUS)
    }

    pub fn merge(&mut self, mut other: Self) {
        if self.counts.total() == 0 {
            *self = Self { kept_before: std::mem::take(&mut self.kept_before), ..other };
            return;
        }
        if self.has_room_for_all(&other) {
            self.counts.add_all(&other.counts);
            self.kept.add_all(&other.kept);
            // Growing in steps would copy them all each time. Room that stays unused costs nothing.
            if self.items.len() > MANY && self.items.capacity() < 2 * KEPT_PER_STATUS as usize {
                self.items.reserve(2 * KEPT_PER_STATUS as usize);
            }
            self.items.append(&mut other.items);
        } else {
            self.counts.add_all(&other.unnamed());
            other.items.into_iter().for_each(|item| self.add(item));
        }
    }

    /// Takes `stated` as the counts, and keeps the last names of each status that fit in them.
    pub fn settle(&mut self, stated: Counts) {
        let kept = &mut self.kept;
        if kept.iter().any(|(status, count)| count > stated[status]) {
            self.items.retain(|item| {
                let fits = kept[item.status] <= stated[item.status];
                kept.subtract(item.status, u64::from(!fits));
                fits
            });
        }
        self.counts = stated;
    }

    /// Lets `change` rewrite each kept item, and follows any new status in the counts.
    pub fn revise(&mut self, mut change: impl FnMut(&mut Item)) {
        for item in &mut self.items {
            let before = item.status;
            change(item);
            if item.status != before {
                for counts in [&mut self.counts, &mut self.kept] {
                    counts.subtract(before, 1);
                    counts.add(item.status, 1);
                }
            }
        }
    }

    pub(super) fn mask(&mut self) {
        let half = self.items.len() / 2;
        if half < MANY {
            return mask_all(&mut self.items);
        }
        let (first, second) = self.items.split_at_mut(half);
        std::thread::scope(|scope| {
            scope.spawn(|| mask_all(first));
            mask_all(second);
        });
    }

    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// What was counted without a name, or past the limit.
    pub fn unnamed(&self) -> Counts {
        self.counts
            .iter()
            .map(|(status, n)| (status, n.saturating_sub(self.kept[status])))
            .collect()
    }

    /// What has no name only because the limit was reached.
    pub fn overflow(&self) -> Counts {
        self.unnamed().iter().filter(|(status, _)| !self.has_room_for(*status)).collect()
    }

    pub fn into_parts(self) -> (Counts, Vec<Item>) {
        (self.counts, self.items)
    }
}

/// One search over many texts is far cheaper than one for each, and nearly always finds nothing.
fn mask_all(items: &mut [Item]) {
    let mut texts = String::new();
    for batch in items.chunks_mut(128) {
        texts.clear();
        batch.iter().flat_map(Item::texts).for_each(|text| texts.push_str(text));
        if secrets::may_be_in(&texts) {
            batch.iter_mut().for_each(Item::mask);
        }
    }
}

impl FromIterator<Item> for Tally {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        let mut tally = Self::default();
        items.into_iter().for_each(|item| tally.add(item));
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_stay_exact_past_the_limit() {
        let passes = || (0..KEPT_PER_STATUS).map(|_| Item::new("t", Status::Passed));
        let mut tally: Tally = passes().collect();
        tally.merge(passes().chain([Item::new("last", Status::Failed)]).collect());
        assert_eq!(tally.counts()[Status::Passed], 2 * KEPT_PER_STATUS);
        assert_eq!(tally.unnamed(), Counts::from([(Status::Passed, KEPT_PER_STATUS)]));
        assert_eq!(tally.items().last().unwrap().name, "last");
    }

    #[test]
    fn a_secret_is_masked_wherever_it_stands_among_many_items() {
        secrets::add("larch-6Rv31Ky");
        let item = |n: usize| {
            Item::new(if n.is_multiple_of(1000) { "larch-6Rv31Ky" } else { "t" }, Status::Passed)
        };
        let mut tally: Tally = (0..=3 * MANY).map(item).collect();
        tally.mask();
        assert_eq!(tally.items().iter().filter(|item| item.name == secrets::MASK).count(), 13);
    }

    #[test]
    fn settling_drops_names_that_the_totals_do_not_cover() {
        let mut tally: Tally =
            ["echoed", "real"].map(|n| Item::new(n, Status::Failed)).into_iter().collect();
        tally.settle([(Status::Failed, 1), (Status::Passed, 2)].into());
        assert_eq!(tally.items(), [Item::new("real", Status::Failed)]);
        assert_eq!(tally.unnamed(), Counts::from([(Status::Passed, 2)]));
    }
}
