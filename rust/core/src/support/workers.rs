//! Shares numbered pieces of work among the threads of the current rayon pool.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{Control, Result};

/// Working memory for each thread, kept between calls so that it is allocated once.
#[derive(Default)]
pub struct Workers<S> {
    idle: Mutex<Vec<S>>,
}

impl<S: Default + Send> Workers<S> {
    /// The results of `work` on consecutive ranges that cover `0..count`, several to a thread.
    pub fn map_ranges<T: Send>(
        &self,
        count: usize,
        control: &Control,
        work: impl Fn(Range<usize>, &mut S) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let size = (count / (16 * rayon::current_num_threads())).clamp(1, 1024);
        let range = |piece: usize| piece * size..count.min((piece + 1) * size);
        self.map(count.div_ceil(size), control, || true, |piece, scratch| work(range(piece), scratch))
    }

    /// The results of `work` on pieces `0..count`, in that order whichever thread did them.
    ///
    /// Pieces are begun in order for as long as `proceed` allows, so stopping early leaves no hole.
    pub fn map<T: Send>(
        &self,
        count: usize,
        control: &Control,
        proceed: impl Fn() -> bool + Sync,
        work: impl Fn(usize, &mut S) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        let idle = || self.idle.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let worker = |_| {
            let (mut scratch, mut done) = (idle().pop().unwrap_or_default(), vec![]);
            while proceed() {
                let piece = next.fetch_add(1, Relaxed);
                if piece >= count {
                    break;
                }
                let result = control.check().and_then(|()| work(piece, &mut scratch));
                if result.is_err() {
                    next.store(count, Relaxed);
                }
                done.push((piece, result));
            }
            idle().push(scratch);
            done
        };
        let threads = rayon::current_num_threads().min(count);
        let mut done: Vec<_> = (0..threads).into_par_iter().flat_map_iter(worker).collect();
        done.sort_by_key(|&(piece, _)| piece);
        done.into_iter().map(|(_, result)| result).collect()
    }
}
