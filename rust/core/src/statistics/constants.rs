//! What the neutrality tests need that depends only on the sample size.

/// Past this many terms, the harmonic sums equal their expansions to rounding.
const MANY_TERMS: usize = 1_000_000;

/// Σ 1/i and Σ 1/i² over 0 < i < n, which are Watterson's a₁ and a₂.
pub fn harmonic_sums(n: usize) -> (f64, f64) {
    if n > MANY_TERMS {
        const EULER: f64 = 0.577_215_664_901_532_9;
        let x = 1.0 / n as f64;
        return (
            EULER - x.ln() - x / 2.0 - x * x / 12.0,
            std::f64::consts::PI.powi(2) / 6.0 - x - x * x / 2.0,
        );
    }
    (1..n).map(|i| 1.0 / i as f64).fold((0.0, 0.0), |(a1, a2), x| (a1 + x, a2 + x * x))
}

/// With S mutations, a test's numerator has the estimated variance S·u + S²·v.
#[derive(Debug, Clone, Copy)]
pub struct Variance {
    u: f64,
    v: f64,
}

impl Variance {
    pub fn deviation(self, mutations: f64) -> f64 {
        (mutations * (self.u + self.v * mutations)).sqrt()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Constants {
    pub a1: f64,
    /// Tajima's (1989) e₁ and e₂.
    pub tajima: [f64; 2],
    /// Of Fu and Li's (1993) tests, with F* in the form of Simonsen and others (1995) that papers report.
    pub d_star: Variance,
    pub f_star: Variance,
}

impl Constants {
    pub fn new(size: usize) -> Constants {
        let (n, (a1, a2)) = (size as f64, harmonic_sums(size));
        let (next_a1, spread, ratio) = (a1 + 1.0 / n, a1 * a1 + a2, n / (n - 1.0));

        let c1 = (n + 1.0) / (3.0 * (n - 1.0)) - 1.0 / a1;
        let c2 = 2.0 * (n * n + n + 3.0) / (9.0 * n * (n - 1.0)) - (n + 2.0) / (a1 * n) + a2 / (a1 * a1);

        let c = 2.0 * (n * a1 - 2.0 * (n - 1.0)) / ((n - 1.0) * (n - 2.0));
        let d = c
            + (n - 2.0) / (n - 1.0).powi(2)
            + 2.0 / (n - 1.0) * (1.5 - (2.0 * next_a1 - 3.0) / (n - 2.0) - 1.0 / n);
        let v = (ratio * ratio * a2 + a1 * a1 * d - 2.0 * ratio * a1 * (a1 + 1.0) / (n - 1.0)) / spread;
        let d_star = Variance { u: ratio * (a1 - ratio) - v, v };

        let cubic = (2.0 * n.powi(3) + 110.0 * n * n - 255.0 * n + 153.0) / (9.0 * n * n * (n - 1.0));
        let v = (cubic + 2.0 * (n - 1.0) * a1 / (n * n) - 8.0 * a2 / n) / spread;
        let u = (4.0 * n * n + 19.0 * n + 3.0 - 12.0 * (n + 1.0) * next_a1) / (3.0 * n * (n - 1.0) * a1) - v;

        Constants { a1, tajima: [c1 / a1, c2 / spread], d_star, f_star: Variance { u, v } }
    }
}

/// Ewens's law of the number of alleles in a sample: P(K = k) is in proportion to |s(n, k)|·θᵏ.
#[derive(Debug, Clone, Default)]
pub struct AlleleNumbers {
    /// |s(n, k + 1)| / |s(n, k)| for k from 1 to n − 1. The Stirling numbers themselves overflow at n = 171.
    ratios: Vec<f64>,
}

impl AlleleNumbers {
    /// The work grows as the square of the sample size.
    pub const MAX_SEQUENCES: usize = 50_000;

    pub fn new(size: usize) -> AlleleNumbers {
        let (mut ratios, mut next) = (vec![1.0], vec![]);
        // From |s(m + 1, k)| = m·|s(m, k)| + |s(m, k − 1)|.
        for m in (2..size).map(|m| m as f64) {
            ratios.push(0.0);
            next.clear();
            next.push(ratios[0] + 1.0 / m);
            let neighbours = ratios.iter().zip(&ratios[1..]);
            next.extend(neighbours.map(|(below, own)| below * (m * own + 1.0) / (m * below + 1.0)));
            std::mem::swap(&mut ratios, &mut next);
        }
        AlleleNumbers { ratios }
    }

    /// ln P(K ≥ alleles) − ln P(K < alleles), for two alleles or more. At θ = π this is Fu's (1997) Fs.
    pub fn log_odds(&self, alleles: usize, theta: f64) -> f64 {
        let (below, above) = self.ratios.split_at(alleles - 1);
        let at_least = log_series(1.0, above.iter().map(|ratio| ratio * theta));
        at_least - log_series(0.0, below.iter().rev().map(|ratio| 1.0 / (ratio * theta)))
    }
}

/// ln(start + f₁ + f₁f₂ + …) for falling factors, so that the terms rise to one peak.
fn log_series(start: f64, factors: impl Iterator<Item = f64>) -> f64 {
    const HUGE: f64 = 1e200;
    let (mut sum, mut term, mut log_scale) = (start, 1.0, 0.0);
    for factor in factors {
        term *= factor;
        sum += term;
        if term < sum * f64::EPSILON {
            break;
        }
        if term > HUGE {
            (sum, term, log_scale) = (sum / HUGE, term / HUGE, log_scale + HUGE.ln());
        }
    }
    libm::log(sum) + log_scale
}
