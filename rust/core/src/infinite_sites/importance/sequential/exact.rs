//! Steps by the true conditional law wherever that has been tabulated, and by another rule elsewhere.

use rayon::prelude::*;

use super::{StepRule, View};
use crate::infinite_sites::exact::recursion::{Graph, LogProbability, Subgraph};
use crate::infinite_sites::moves::SlotModel;
use crate::{Control, Result};

/// The configurations of one root that are known exactly, which include all of their own ancestors.
struct Table {
    graph: Graph,
    /// By level, the true chance of each move.
    chances: Vec<Vec<f64>>,
}

pub struct Exact<R> {
    tables: Vec<Table>,
    delegate: R,
}

impl<R> Exact<R> {
    /// Tabulates the subgraph for each of the sampler's `models`, which share its memory equally.
    pub fn new<M: SlotModel>(
        models: &[M],
        subgraph: Subgraph,
        theta: f64,
        delegate: R,
        control: &Control,
    ) -> Result<Self> {
        let table = |model: &M| {
            let graph = Graph::near_ancestor(
                model,
                Subgraph { bytes: subgraph.bytes / models.len(), ..subgraph },
                control,
            )?;
            let logs = graph.values(&LogProbability(theta), control)?;
            let mut chances = vec![vec![]];
            for (level, logs) in graph.levels[1..].iter().zip(logs.windows(2)) {
                let of = |from: usize| {
                    let ratio = move |to: u32| (logs[0][to as usize] - logs[1][from]).exp();
                    level
                        .edges(from)
                        .map(move |edge| edge.coefficient(level.lineages[from], theta) * ratio(edge.step.to))
                };
                chances.push((0..level.num_configurations()).flat_map(of).collect());
            }
            Ok(Table { graph, chances })
        };
        Ok(Exact { tables: models.par_iter().map(table).collect::<Result<_>>()?, delegate })
    }
}

#[derive(Default)]
pub struct Memory<D> {
    /// Each particle's number in the table's level, once it is inside.
    inside: Vec<Option<u32>>,
    keys: Vec<u64>,
    delegate: D,
}

impl<M: SlotModel, R: StepRule<M>> StepRule<M> for Exact<R> {
    type Memory = Memory<R::Memory>;

    fn width(&self) -> usize {
        self.delegate.width()
    }

    #[inline(always)]
    fn weigh(&self, view: &View<M>, memory: &mut Self::Memory, weights: &mut [f64]) -> Result<()> {
        let (Table { graph, chances }, all) = (&self.tables[view.root], view.particles);
        if all.level == view.model.top_level() {
            memory.inside.clear();
            memory.inside.resize(all.width, None);
        }
        let Some(level) = graph.levels.get(all.level) else {
            return self.delegate.weigh(view, &mut memory.delegate, weights);
        };
        // Once inside, a particle follows the graph's edges. The others are looked up.
        for (inside, &slot) in memory.inside.iter_mut().zip(view.chosen) {
            let moves = inside.map_or(&[][..], |from| graph.levels[all.level + 1].moves(from as usize));
            *inside = moves.iter().find(|step| step.slot == slot).map(|step| step.to);
        }
        if memory.inside.contains(&None) {
            graph.find_all(all.level, &all.counts, &mut memory.keys, &mut memory.inside);
        }
        if memory.inside.contains(&None) {
            self.delegate.weigh(view, &mut memory.delegate, weights)?;
        } else {
            weights.fill(0.0);
        }
        for (particle, from) in
            memory.inside.iter().enumerate().filter_map(|(p, from)| Some((p, (*from)? as usize)))
        {
            for (step, &chance) in level.moves(from).iter().zip(&chances[all.level][level.first_move(from)..])
            {
                weights[step.slot as usize * all.width + particle] = chance;
            }
        }
        Ok(())
    }
}
