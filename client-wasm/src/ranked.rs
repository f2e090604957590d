//! Putting things in order, at a fraction of the code size of the standard library's sorts.

use std::collections::BinaryHeap;

/// Gives its items back from the highest rank down. Only ranks are moved, so items of any type share that code.
pub struct Ranked<R, T> {
    /// Each rank with its item's place.
    ranks: BinaryHeap<(R, usize)>,
    items: Vec<Option<T>>,
}

impl<R: Ord + Copy, T> Ranked<R, T> {
    pub fn new() -> Self {
        Self { ranks: BinaryHeap::new(), items: Vec::new() }
    }

    pub fn push(&mut self, rank: R, item: T) {
        self.ranks.push((rank, self.items.len()));
        self.items.push(Some(item));
    }

    pub fn highest(&self) -> Option<(R, &T)> {
        let (rank, place) = *self.ranks.peek()?;
        Some((rank, self.items[place].as_ref()?))
    }
}

impl<R: Ord, T> Iterator for Ranked<R, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.items[self.ranks.pop()?.1].take()
    }
}
