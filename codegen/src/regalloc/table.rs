//! Many short lists in one allocation.

/// Rows of differing length.
pub(super) struct Table<T> {
    items: Vec<T>,
    /// Where each row starts, and then where the open one does.
    starts: Vec<u32>,
}

impl<T: Copy> Table<T> {
    pub fn with_capacity(rows: usize, items: usize) -> Table<T> {
        let mut starts = Vec::with_capacity(rows + 1);
        starts.push(0);
        Table { items: Vec::with_capacity(items), starts }
    }

    /// Deals items out to their rows, keeping their order.
    pub fn grouped(rows: usize, entries: &[(u32, T)]) -> Table<T> {
        let mut starts = vec![0; rows + 1];
        entries.iter().for_each(|&(row, _)| starts[row as usize] += 1);
        for row in 0..rows {
            starts[row + 1] += starts[row];
        }
        let mut items: Vec<T> = entries.iter().map(|&(_, item)| item).collect();
        for &(row, item) in entries.iter().rev() {
            starts[row as usize] -= 1;
            items[starts[row as usize] as usize] = item;
        }
        Table { items, starts }
    }

    pub fn push_row(&mut self, row: &[T]) {
        self.items.extend_from_slice(row);
        self.starts.push(self.items.len() as u32);
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn row(&self, row: usize) -> &[T] {
        &self.items[self.starts[row] as usize..self.starts[row + 1] as usize]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.items[self.starts[row] as usize..self.starts[row + 1] as usize]
    }
}
