//! Distributions of a time, kept as log-cumulative masses on the grid and sampled by inversion.

use super::front::Front;
use super::grid::Grid;
use crate::support::lanes::{exp, floor, ln, max, min};

/// Guide entries per node. At two, few searches pass more than one node.
const GUIDES: usize = 2;

#[derive(Debug, Clone, Default)]
pub struct Tables {
    nodes: usize,
    /// For each table, the log of the share of its mass below each node. It is linear in between.
    log_shares: Vec<f64>,
    log_totals: Vec<f64>,
    /// For each table, a cell at or below the one sought, by the bucket of the log share.
    guides: Vec<u16>,
    guide_scales: Vec<f64>,
}

/// Buckets are even in the square root: nodes crowd together as the share nears 1.
#[inline(always)]
fn bucket(log_share: f64, scale: f64, last: usize) -> usize {
    floor(min((log_share * scale).sqrt(), last as f64) + 0.25)
}

impl Tables {
    /// Makes room for `count` tables, each with all of its mass at time 0.
    pub fn new(count: usize, nodes: usize) -> Tables {
        Tables {
            nodes,
            log_shares: vec![0.0; count * nodes],
            log_totals: vec![0.0; count],
            guides: vec![0; count * nodes * GUIDES],
            guide_scales: vec![0.0; count],
        }
    }

    /// The log mass below each node.
    #[inline(always)]
    pub fn log_mass(&self, table: usize) -> impl Iterator<Item = f64> {
        let total = self.log_totals[table];
        self.log_shares[table * self.nodes..][..self.nodes].iter().map(move |share| share + total)
    }

    /// Sets a table to the running integral over time of e^log_rate, exact for a power law in each cell.
    /// `log_rate` and `spare`, which is as long, are overwritten.
    #[inline(always)]
    pub fn integrate(&mut self, table: usize, grid: &Grid, log_rate: &mut [f64], spare: &mut [f64]) {
        let nodes = self.nodes;
        let (density, peak) = (&mut log_rate[..nodes], &mut spare[..nodes]);
        let mass = &mut self.log_shares[table * nodes..][..nodes];

        // Masses span thousands of log units, so each is kept relative to the greatest density so far.
        let mut greatest = f64::MIN;
        for node in 0..nodes {
            density[node] += grid.log_time(node as i32 as f64);
            greatest = max(density[node], greatest);
            peak[node] = greatest;
        }
        mass[0] = grid.step / max(density[1] - density[0], 0.5 * grid.step);
        for node in 1..nodes {
            let (a, b) = (density[node - 1], density[node]);
            let fall = max((a - b).abs(), 1e-5);
            mass[node] = exp(max(a, b) - peak[node]) * grid.step * (1.0 - exp(-fall)) / fall;
        }
        for node in 1..nodes {
            density[node] = exp(peak[node - 1] - peak[node]);
        }
        let mut sum = mass[0];
        for node in 1..nodes {
            sum = sum * density[node] + mass[node];
            mass[node] = sum;
        }
        let total = peak[nodes - 1] + ln(sum);
        for node in 0..nodes {
            mass[node] = min(peak[node] + ln(mass[node]) - total, 0.0);
        }
        // Positions before the first node need a rising first cell.
        mass[0] = min(mass[0], mass[1] - 0.5 * grid.step);
        self.log_totals[table] = total;

        let guide = &mut self.guides[table * nodes * GUIDES..][..nodes * GUIDES];
        let last = guide.len() - 1;
        let scale = (last * last) as f64 / mass[0];
        self.guide_scales[table] = scale;
        for node in 0..nodes {
            density[node] = f64::from_bits(bucket(mass[node], scale, last) as u64);
        }
        guide.fill(0);
        for (node, bucket) in density.iter().map(|bucket| bucket.to_bits() as usize).enumerate() {
            guide[bucket] = node as u16;
        }
        let mut below = 0;
        for entry in guide.iter_mut().rev() {
            (*entry, below) = (below, below.max(*entry));
        }
    }

    /// Moves each position of the front down to a draw from its table, given that the draw lies below it.
    ///
    /// Look-ups and arithmetic have loops of their own, so that the arithmetic runs on whole vectors.
    #[inline(always)]
    pub fn draw_below(&self, table_of: impl Fn(usize) -> usize, front: &mut Front) {
        let (nodes, log_shares, guides) = (self.nodes, &self.log_shares[..], &self.guides[..]);
        for lane in front.lanes() {
            let ends = &log_shares[table_of(lane) * nodes + front.cells[lane] as usize..][..2];
            (front.low[lane], front.high[lane]) = (ends[0], ends[1]);
            front.targets[lane] = self.guide_scales[table_of(lane)];
        }
        front.roll();
        for lane in front.vectors() {
            let (low, high, scale) = (front.low[lane], front.high[lane], front.targets[lane]);
            let share = low + (front.positions[lane] - front.cells[lane] as i32 as f64) * (high - low);
            front.targets[lane] = min(share, high) + ln(front.fractions[lane]);
            front.cells[lane] = bucket(front.targets[lane], scale, nodes * GUIDES - 1) as u32;
        }
        for lane in front.lanes() {
            let (first, target) = (table_of(lane) * nodes, front.targets[lane]);
            let mut cell = first + guides[first * GUIDES + front.cells[lane] as usize] as usize;
            cell += usize::from(log_shares[cell + 1] < target);
            while log_shares[cell + 1] < target {
                cell += 1;
            }
            (front.low[lane], front.high[lane]) = (log_shares[cell], log_shares[cell + 1]);
            front.cells[lane] = (cell - first) as u32;
        }
        for lane in front.vectors() {
            let slope = front.high[lane] - front.low[lane];
            let position = front.cells[lane] as i32 as f64 + (front.targets[lane] - front.low[lane]) / slope;
            front.positions[lane] = min(position, front.positions[lane]);
            front.densities[lane] *= slope * front.fractions[lane];
        }
    }
}
