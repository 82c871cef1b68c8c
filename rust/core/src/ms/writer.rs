//! Writes replicates as `ms` prints them.

use super::numbers::{fixed, general, whole};
use crate::simulation::{Sequences, Simulator, Workspace};
use crate::support::error::Error;
use crate::tree::Genealogy;
use crate::{Control, Result};

/// One thread's working memory, for one simulator.
#[derive(Debug, Default)]
pub struct Writer {
    space: Workspace,
    sequences: Sequences,
    parameters: Vec<f64>,
    stack: Vec<(u32, Stage)>,
}

#[derive(Debug, Clone, Copy)]
enum Stage {
    First,
    Second,
    Close,
}

impl Writer {
    /// Adds one replicate to `out`. `tokens` are its `tbs` values, as they were typed. Those in the
    /// `settled` columns are no parameters of the command, and are only echoed.
    pub fn write(
        &mut self,
        simulator: &Simulator,
        index: u64,
        tokens: &[&[u8]],
        settled: &[usize],
        out: &mut Vec<u8>,
        control: &Control,
    ) -> Result<()> {
        let Writer { space, sequences, parameters, stack } = self;
        out.extend_from_slice(b"\n//");
        parameters.clear();
        for (column, token) in tokens.iter().enumerate() {
            let value = str::from_utf8(token).ok().and_then(|text| text.parse().ok());
            let shown = || String::from_utf8_lossy(&token[..token.len().min(40)]);
            let value: f64 =
                value.ok_or_else(|| Error::Input(format!("tbs needs a number, not '{}'", shown())))?;
            parameters.extend((!settled.contains(&column)).then_some(value));
            out.push(b'\t');
            out.extend_from_slice(token);
        }
        out.push(b'\n');
        simulator.prepare(parameters, space)?;
        sequences.clear();
        let mut tmrca = 0.0;
        let mut replicate = simulator.replicate(index, space, control, |scenario, stretch| {
            if scenario.trees {
                if scenario.recombines() {
                    out.push(b'[');
                    whole(out, stretch.sites.len());
                    out.push(b']');
                }
                newick(stretch.tree, stack, out);
            }
            if stretch.sites.contains(&(scenario.sites / 2)) {
                tmrca = stretch.tree.times[stretch.tree.root()];
            }
            sequences.add(scenario, &stretch)
        })?;

        let (scenario, sites, n) =
            (simulator.prepare(&[], space)?, sequences.num_sites(), simulator.command.sample_size);
        if scenario.times {
            for (label, value) in [(&b"time:\t"[..], tmrca), (b"\t", replicate.length)] {
                out.extend_from_slice(label);
                fixed(out, value, 0, 6);
            }
            out.push(b'\n');
        }
        if let (Some(theta @ 1e-300..), Some(count)) = (scenario.theta, scenario.fixed_sites) {
            let mean = theta * replicate.length;
            out.extend_from_slice(b"prob: ");
            general(out, (count as f64 * mean.ln() - mean - libm::lgamma(count as f64 + 1.0)).exp(), 6);
            out.push(b'\n');
        }
        if !scenario.has_mutations() {
            return Ok(());
        }
        out.extend_from_slice(b"segsites: ");
        whole(out, sites);
        if sites == 0 {
            out.extend_from_slice(b"\n\n");
            return Ok(());
        }
        out.extend_from_slice(b"\npositions: ");
        sequences.place(&mut replicate.rng);
        for &position in &sequences.positions {
            // The usual precision as a constant lets the compiler unroll the digits.
            match scenario.precision {
                4 => fixed(out, position, 6, 4),
                decimals => fixed(out, position, 6, decimals),
            }
            out.push(b' ');
        }
        out.push(b'\n');
        let start = out.len();
        out.resize(start + n * (sites + 1), b'0');
        sequences.write_rows(n, &mut out[start..], sites + 1, b'0');
        out[start + sites..].iter_mut().step_by(sites + 1).for_each(|end| *end = b'\n');
        Ok(())
    }
}

/// Tips count from 1. A stack of its own keeps a ladder-like tree from overflowing the machine's.
fn newick(tree: &Genealogy, stack: &mut Vec<(u32, Stage)>, out: &mut Vec<u8>) {
    let n = tree.sample_size();
    stack.push((tree.root() as u32, Stage::First));
    while let Some((node, stage)) = stack.pop() {
        let node = node as usize;
        match stage {
            Stage::Close => out.push(b')'),
            Stage::Second => out.push(b','),
            Stage::First => {}
        }
        if !matches!(stage, Stage::Close) {
            if let Some(&[first, second]) = node.checked_sub(n).map(|ancestor| &tree.children[ancestor]) {
                out.push(b'(');
                stack.extend([(node as u32, Stage::Close), (second, Stage::Second), (first, Stage::First)]);
                continue;
            }
            whole(out, node + 1);
        }
        if node != tree.root() {
            out.push(b':');
            fixed(out, tree.times[tree.parents[node] as usize] - tree.times[node], 5, 3);
        }
    }
    out.extend_from_slice(b";\n");
}
