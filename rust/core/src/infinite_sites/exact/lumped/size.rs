//! How large the programme will be, found before any of it is built.

use super::factor::Own;
use crate::tree::{Shape, Shapes};

/// Sums over some skeletons.
#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub skeletons: f64,
    pub anonymous: f64,
    /// About as many as they have, and never fewer.
    pub moves: f64,
}

/// Sizes past this are refused whatever the limit, so they need not be told apart.
const HUGE: f64 = 1e30;

impl Size {
    const ONE: Size = Size { skeletons: 1.0, anonymous: 0.0, moves: 0.0 };

    fn times(self, other: Size) -> Size {
        Size {
            skeletons: (self.skeletons * other.skeletons).min(HUGE),
            anonymous: (self.anonymous * other.skeletons + other.anonymous * self.skeletons).min(HUGE),
            moves: (self.moves * other.skeletons + other.moves * self.skeletons).min(HUGE),
        }
    }

    fn plus(self, other: Size) -> Size {
        let (skeletons, anonymous) = (self.skeletons + other.skeletons, self.anonymous + other.anonymous);
        Size { skeletons, anonymous, moves: self.moves + other.moves }
    }

    /// A skeleton has a cell for each number of its anonymous gaps that may be open.
    pub fn cells(self) -> f64 {
        self.skeletons + self.anonymous
    }

    /// The memory of a factor that lists them, with room for the copies made while it is built.
    pub fn bytes(self) -> f64 {
        64.0 * self.skeletons + 36.0 * self.moves
    }
}

/// The size of some subtrees together, by the number that have left.
#[derive(Debug, Clone)]
pub struct Sizes(Vec<Size>);

impl Sizes {
    pub fn unit() -> Sizes {
        Sizes(vec![Size::ONE])
    }

    pub fn placeholder(count: usize) -> Sizes {
        Sizes(vec![Size { moves: 1.0, ..Size::ONE }; count + 1])
    }

    /// Identical subtrees, each of size `one` until it leaves.
    pub fn power(one: Size, copies: usize) -> Sizes {
        let mut sizes = vec![Size::ONE];
        for present in (1..=copies).map(|present| present as f64) {
            let fewer = sizes[sizes.len() - 1].skeletons;
            let skeletons = (fewer * (one.skeletons + present - 1.0) / present).min(HUGE);
            sizes.push(Size {
                skeletons,
                anonymous: skeletons * present * one.anonymous / one.skeletons,
                moves: fewer * one.moves,
            });
        }
        sizes.reverse();
        Sizes(sizes)
    }

    pub fn times(&self, other: &Sizes) -> Sizes {
        let mut product = vec![Size::default(); self.0.len() + other.0.len() - 1];
        for (left, a) in self.0.iter().enumerate() {
            product[left..].iter_mut().zip(&other.0).for_each(|(sum, b)| *sum = sum.plus(a.times(*b)));
        }
        Sizes(product)
    }

    pub fn total(&self) -> Size {
        self.0.iter().fold(Size::default(), |sum, size| sum.plus(*size))
    }

    /// The pool that has these children.
    pub fn pool(&self, own: Own) -> Size {
        let after = |(joined, below): (usize, &Size)| {
            let states = own.states(joined as u32).len() as f64;
            let anonymous = f64::from(own.anonymous_after(joined as u32));
            // Every state but the last can close a gap, and while gaps are anonymous a join has two outcomes.
            let joins = ((self.0.len() - 1 - joined) as f64).min(below.moves / below.skeletons.max(1.0));
            let moves = states - 1.0 + states * joins * anonymous.min(1.0);
            below.times(Size { skeletons: states, anonymous: states * anonymous, moves })
        };
        self.0.iter().enumerate().map(after).fold(Size::default(), Size::plus)
    }
}

pub fn own(shape: &Shape) -> Own {
    Own::new(shape.samples, shape.num_children())
}

/// These children of a shape together, given the size of every earlier shape.
pub fn of_children(children: &[(usize, usize)], sizes: &[Size]) -> Sizes {
    let with = |product: Sizes, &(child, copies): &(usize, usize)| match product.total().skeletons < HUGE {
        true => product.times(&Sizes::power(sizes[child], copies)),
        false => product,
    };
    children.iter().fold(Sizes::unit(), with)
}

pub fn of_shapes(shapes: &Shapes) -> Vec<Size> {
    let mut sizes = vec![];
    for shape in &shapes.all {
        let pool = of_children(&shape.children, &sizes).pool(own(shape));
        // One more move takes the subtree to its parent.
        sizes.push(Size { moves: pool.moves + 1.0, ..pool });
    }
    sizes
}
