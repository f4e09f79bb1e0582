//! The number of connections over time, in bounded memory.

use std::time::Duration;

pub const BETWEEN_SAMPLES: Duration = Duration::from_millis(10);

const WIDTH: usize = 48;

#[derive(Default)]
pub struct Chart {
    /// The highest count in each stretch of time.
    pub columns: Vec<usize>,
    /// How often a stretch has been doubled.
    doublings: u32,
    latest: usize,
    pub length: Duration,
}

impl Chart {
    pub fn add(&mut self, time: Duration, count: usize) {
        let stretch = |doublings| BETWEEN_SAMPLES * 2_u32.pow(doublings);
        while time >= stretch(self.doublings) * WIDTH as u32 {
            let pairs = self.columns.chunks(2);
            self.columns = pairs.filter_map(|pair| pair.iter().copied().max()).collect();
            self.doublings += 1;
        }
        let column = (time.as_nanos() / stretch(self.doublings).as_nanos()) as usize;
        self.columns.resize(column.max(self.columns.len()), self.latest);
        match self.columns.get_mut(column) {
            Some(highest) => *highest = count.max(*highest),
            None => self.columns.push(count),
        }
        (self.latest, self.length) = (count, time);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_its_width_its_spike_and_its_leak() {
        let mut chart = Chart::default();
        for step in 0..4096 {
            let count = if step == 1000 { 40 } else { usize::from(step > 1000) };
            chart.add(Duration::from_millis(10 * step), count);
        }
        assert_eq!(chart.columns, [&[0; 7][..], &[40], &[1; 24]].concat());
    }
}
