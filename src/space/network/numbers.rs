//! The numbers of a component's terms.

use rustc_hash::FxHashMap;

use crate::process::Process;

const PAGE: usize = 16;
const PAGES_IN_BOOK: usize = 16;
const NONE: u32 = u32::MAX;

/// Terms that are made together have neighbouring ids, and mostly belong to one component. Keeping them in pages takes
/// a third of the room of a plain table, and those that are looked up together share a line of the cache. Pages are in
/// books, so that the table of those stays in the cache too.
#[derive(Default)]
pub(super) struct Numbers {
    /// The position of each page of a book.
    books: FxHashMap<u32, [u32; PAGES_IN_BOOK]>,
    pages: Vec<[u32; PAGE]>,
}

/// The book, the page in that, and the line on that.
#[inline]
fn place(term: Process) -> (u32, usize, usize) {
    let page = term.index() / PAGE;
    ((page / PAGES_IN_BOOK) as u32, page % PAGES_IN_BOOK, term.index() % PAGE)
}

impl Numbers {
    #[inline]
    pub fn get(&self, term: Process) -> Option<u32> {
        let (book, page, line) = place(term);
        let page = self.pages.get(self.books.get(&book)?[page] as usize)?;
        Some(page[line]).filter(|&number| number != NONE)
    }

    /// The number that a term has, or else `fresh`, which it is given.
    #[inline]
    pub fn get_or_insert(&mut self, term: Process, fresh: u32) -> u32 {
        let (book, page, line) = place(term);
        let position = &mut self.books.entry(book).or_insert([NONE; PAGES_IN_BOOK])[page];
        if *position == NONE {
            *position = self.pages.len() as u32;
            self.pages.push([NONE; PAGE]);
        }
        let number = &mut self.pages[*position as usize][line];
        if *number == NONE {
            *number = fresh;
        }
        *number
    }
}
