//! How bases change.

use std::array::from_fn;

/// The model of Hasegawa, Kishino and Yano (1985), scaled to one substitution in unit time at equilibrium.
///
/// Bases are numbered A, C, G, T, so a transition keeps the lowest bit.
#[derive(Debug, Clone, Copy)]
pub struct Hky {
    pub frequencies: [f64; 4],
    pub kappa: f64,
    /// From the row's base to the column's, and 0 on the diagonal.
    pub rates: [[f64; 4]; 4],
    /// The sum of each row of `rates`.
    pub exits: [f64; 4],
    /// How fast a site forgets whether it held a purine, which purine it held, and which pyrimidine.
    pub decays: [f64; 3],
}

impl Hky {
    pub fn new(frequencies: [f64; 4], kappa: f64) -> Self {
        let [a, c, g, t] = frequencies;
        let (purines, pyrimidines) = (a + g, c + t);
        let unit = 0.5 / (purines * pyrimidines + kappa * (a * g + c * t));
        let rates: [[f64; 4]; 4] =
            from_fn(|from| from_fn(|to| unit * frequencies[to] * [0.0, 1.0, kappa, 1.0][from ^ to]));
        let decays = [1.0, purines * kappa + pyrimidines, pyrimidines * kappa + purines].map(|x| unit * x);
        Hky { frequencies, kappa, rates, exits: rates.map(|row| row.iter().sum()), decays }
    }

    pub fn fastest_exit(&self) -> f64 {
        self.exits.into_iter().fold(0.0, f64::max)
    }

    /// The outcome of an event, if events come at the rate `fastest_exit` and some of them change nothing.
    pub fn jumps(&self) -> [[f64; 4]; 4] {
        let fastest = self.fastest_exit();
        let rate = |from: usize, to: usize| {
            if from == to { fastest - self.exits[from] } else { self.rates[from][to] }
        };
        from_fn(|from| from_fn(|to| rate(from, to) / fastest))
    }
}
