//! Many short lists in one allocation.

/// Rows of differing length.
pub(super) struct Table<T> {
    items: Vec<T>,
    /// Where each row starts and ends.
    spans: Vec<(u32, u32)>,
    /// Where the row that is being written starts.
    open: u32,
}

impl<T: Copy> Table<T> {
    pub fn with_capacity(rows: usize, items: usize) -> Table<T> {
        Table { items: Vec::with_capacity(items), spans: Vec::with_capacity(rows), open: 0 }
    }

    /// Empty rows with room for these numbers of items, which [`add`](Self::add) takes in any order.
    pub fn with_room(lengths: impl Iterator<Item = u32>, filler: T) -> Table<T> {
        let mut total = 0;
        let span = |length| {
            total += length;
            (total - length, total - length)
        };
        let spans = lengths.map(span).collect();
        Table { items: vec![filler; total as usize], spans, open: total }
    }

    /// Deals items out to their rows, keeping their order.
    pub fn grouped(rows: usize, entries: &[(u32, T)]) -> Table<T> {
        let Some(&(_, filler)) = entries.first() else {
            return Table { items: Vec::new(), spans: vec![(0, 0); rows], open: 0 };
        };
        let mut lengths = vec![0; rows];
        entries.iter().for_each(|&(row, _)| lengths[row as usize] += 1);
        let mut table = Table::with_room(lengths.into_iter(), filler);
        entries.iter().for_each(|&(row, item)| table.add(row as usize, item));
        table
    }

    pub fn add(&mut self, row: usize, item: T) {
        let end = &mut self.spans[row].1;
        self.items[*end as usize] = item;
        *end += 1;
    }

    /// Adds to a new last row, which [`close_row`](Self::close_row) ends.
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn close_row(&mut self) {
        let end = self.items.len() as u32;
        self.spans.push((std::mem::replace(&mut self.open, end), end));
    }

    pub fn push_row(&mut self, row: &[T]) {
        self.items.extend_from_slice(row);
        self.close_row();
    }

    /// Drops all but the last `length` items of a row.
    pub fn keep_last(&mut self, row: usize, length: usize) {
        self.spans[row].0 = self.spans[row].1 - length as u32;
    }

    pub fn rows(&self) -> usize {
        self.spans.len()
    }

    pub fn row(&self, row: usize) -> &[T] {
        let (start, end) = self.spans[row];
        &self.items[start as usize..end as usize]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        let (start, end) = self.spans[row];
        &mut self.items[start as usize..end as usize]
    }
}
