//! Trees with their constants taken out, so that renaming one is renaming a short list.
//!
//! Trees that differ only by a renaming share a *template*. Equal forms always stand for the same tree, up to the order
//! of the children of its bags; and the same tree always gets the same form.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use super::colouring::{Colouring, Fact, Name, Role, invert, mix};
use crate::source::deeper;

/// A template, and the constants that fill it. Those that are not listed can be swapped at will within their classes.
#[derive(Clone, Debug, Eq, PartialOrd, Ord)]
pub struct Form {
    template: u32,
    names: SmallVec<[Name; INLINE_NAMES]>,
}

const INLINE_NAMES: usize = 16;

// A search looks forms up for each successor. Their lists are too short for the routines that compare and hash slices.
impl PartialEq for Form {
    #[inline]
    fn eq(&self, other: &Form) -> bool {
        self.template == other.template && self.names.iter().zip(&other.names).all(|(own, other)| own == other)
    }
}

impl Hash for Form {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let add = |sum: u64, &name: &Name| sum.rotate_left(Name::BITS - 1) ^ u64::from(name);
        hasher.write_u64(self.names.iter().fold(self.template.into(), add));
    }
}

impl Form {
    pub fn constant(name: Name) -> Form {
        Form { template: 0, names: smallvec![name] }
    }

    #[inline]
    pub fn names(&self) -> &[Name] {
        &self.names
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Leaf(&'static str, i64),
    Row(&'static str),
    Bag(&'static str),
    /// A leaf that may have constants in it, which cannot be seen.
    Opaque(usize),
}

#[derive(Default)]
struct Template {
    /// The constants of its children that a form replaces, block by block.
    holes: Box<[Name]>,
    roles: Box<[Role]>,
    has_blocks: bool,
    /// Whether it may have a symmetry that is not within its blocks, as `{(a, b), (c, d)}` has. More than one list then
    /// fills it to make the same tree.
    is_ambiguous: bool,
    is_opaque: bool,
}

pub struct Forms {
    classes: Vec<Range<usize>>,
    templates: IndexMap<(Kind, Vec<Form>), Template, FxBuildHasher>,
    /// Buffers.
    colouring: Colouring,
    to_holes: Vec<Name>,
}

impl Forms {
    /// For classes of these sizes.
    pub fn new(sizes: impl Iterator<Item = usize>) -> Forms {
        let classes = sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size)..*next)).collect();
        let constant = Template { roles: [Role { first: 0, size: 1 }].into(), ..Template::default() };
        let templates = IndexMap::from_iter([((Kind::Row("constant"), Vec::new()), constant)]);
        Forms { classes, templates, colouring: Colouring::default(), to_holes: Vec::new() }
    }

    #[inline]
    pub fn classes(&self) -> &[Range<usize>] {
        &self.classes
    }

    /// How many constants there are.
    #[inline]
    pub fn names(&self) -> usize {
        self.classes.last().map_or(0, |class| class.end)
    }

    /// The renaming that changes nothing.
    pub fn identity(&self) -> Vec<Name> {
        (0..self.names() as Name).collect()
    }

    #[inline]
    fn template(&self, form: &Form) -> &Template {
        &self.templates[form.template as usize]
    }

    pub fn is_opaque(&self, form: &Form) -> bool {
        self.template(form).is_opaque
    }

    /// What a form says of its constants, as the child at some position.
    #[inline]
    pub fn fact<'a>(&'a self, form: &'a Form, position: usize) -> Fact<'a> {
        let seed = mix(u64::from(form.template) << 32 | position as u64);
        Fact { seed, names: &form.names, roles: &self.template(form).roles }
    }

    /// Two constants of a class can be swapped without changing a form if this gives the same for both.
    pub fn block_of(&self, form: &Form, name: Name) -> Option<u8> {
        form.names.iter().position(|&it| it == name).map(|position| self.template(form).roles[position].first)
    }

    /// A form that stands for the renamed tree. It may not be the one that the tree itself would get.
    #[inline]
    pub fn refilled(&self, form: &Form, renaming: &[Name]) -> Form {
        self.filled(form.template, &form.names, renaming)
    }

    #[inline]
    fn filled(&self, template: u32, names: &[Name], renaming: &[Name]) -> Form {
        let (renamed, mut inline) = (names.iter().map(|&name| renaming[name as usize]), [0; INLINE_NAMES]);
        let names = if names.len() > INLINE_NAMES {
            renamed.collect()
        } else {
            inline.iter_mut().zip(renamed).for_each(|(slot, name)| *slot = name);
            SmallVec::from_buf_and_len(inline, names.len())
        };
        let mut form = Form { template, names };
        let Template { has_blocks, roles, .. } = self.template(&form);
        if *has_blocks {
            roles.chunk_by(|one, other| one.first == other.first).for_each(|it| form.names[it[0].block()].sort());
        }
        form
    }

    /// The form of the renamed tree.
    pub fn renamed(&mut self, form: &Form, renaming: &[Name]) -> Form {
        let filled = self.refilled(form, renaming);
        let ((kind, children), template) = self.templates.get_index(form.template as usize).expect("none is removed");
        if !template.is_ambiguous {
            return filled;
        }
        let mut spare = self.identity().into_iter().filter(|name| !filled.names.contains(name));
        let fill = |hole| template.holes.iter().position(|&it| it == hole).map(|position| filled.names[position]);
        let filling = self.identity().into_iter().filter_map(|hole| fill(hole).or_else(|| spare.next())).collect_vec();
        let (kind, children) = (*kind, children.clone());
        let children = children.iter().map(|child| deeper(|| self.renamed(child, &filling))).collect();
        self.node(kind, children)
    }

    pub fn leaf(&mut self, kind: &'static str, number: i64) -> Form {
        self.node(Kind::Leaf(kind, number), Vec::new())
    }

    pub fn node(&mut self, kind: Kind, mut children: Vec<Form>) -> Form {
        if let Kind::Bag(_) = kind {
            children.sort_unstable();
        }
        let mut colouring = std::mem::take(&mut self.colouring);
        let mut is_ambiguous = children.iter().any(|child| self.template(child).is_ambiguous);
        let has_names = children.iter().any(|child| !child.names.is_empty());
        if has_names {
            is_ambiguous |= self.colour(&mut colouring, kind, &children);
            invert(colouring.order(), &mut self.to_holes);
            children = self.all_refilled(kind, children, &self.to_holes);
        }
        let key = (kind, children);
        let template = self.templates.get_index_of(&key).unwrap_or_else(|| {
            let is_opaque = matches!(kind, Kind::Opaque(_)) || key.1.iter().any(|child| self.is_opaque(child));
            let blocks = if has_names { self.blocks(&colouring, &key.1) } else { Vec::new() };
            self.templates.insert_full(key, Template::new(&blocks, is_ambiguous, is_opaque)).0
        });
        let form = self.filled(template as u32, &self.templates[template].holes, colouring.order());
        self.colouring = colouring;
        form
    }

    fn all_refilled(&self, kind: Kind, mut children: Vec<Form>, renaming: &[Name]) -> Vec<Form> {
        children.iter_mut().filter(|child| !child.names.is_empty()).for_each(|it| *it = self.refilled(it, renaming));
        if let Kind::Bag(_) = kind {
            children.sort_unstable();
        }
        children
    }

    /// Colours the constants of a node so that each cell is a block. Returns whether that took an arbitrary choice.
    fn colour(&self, colouring: &mut Colouring, kind: Kind, children: &[Form]) -> bool {
        let is_bag = matches!(kind, Kind::Bag(_));
        if !is_bag && !children.iter().any(|child| self.template(child).has_blocks) {
            colouring.by_appearance(&self.classes, children.iter().flat_map(|child| child.names.iter().copied()));
            return false;
        }
        let facts = children.iter().enumerate().map(|(at, child)| self.fact(child, if is_bag { 0 } else { at }));
        colouring.start(self.names(), facts.clone());
        let is_kept_by_rotating = |names: &[Name]| {
            let mut renaming = self.identity();
            names.iter().circular_tuple_windows().for_each(|(&from, &to)| renaming[from as usize] = to);
            self.all_refilled(kind, children.to_vec(), &renaming) == children
        };
        let is_listed = |name: &Name| children.iter().any(|child| child.names.contains(name));
        // A swap and a rotation generate every permutation.
        let is_block = |cell: &[Name]| {
            cell.len() == 1
                || !cell.iter().any(is_listed)
                || is_kept_by_rotating(&cell[..2]) && (cell.len() == 2 || is_kept_by_rotating(cell))
        };
        let mut has_chosen = false;
        loop {
            colouring.refine(&self.classes, facts.clone());
            let tied = self.classes.iter().flat_map(|class| colouring.cells(class)).find(|cell| !is_block(cell));
            let Some(&[name, ..]) = tied else { return has_chosen };
            colouring.single_out(name);
            has_chosen = true;
        }
    }

    /// The blocks of a new template, whose children have been given their places in the colouring for names. One block
    /// of each class can go without saying: the one that no child lists or else the largest.
    fn blocks(&self, colouring: &Colouring, children: &[Form]) -> Vec<Range<usize>> {
        let mut blocks = Vec::new();
        for class in &self.classes {
            let cells = colouring.cells(class);
            let mut own = cells
                .scan(class.start, |next, cell| Some(std::mem::replace(next, *next + cell.len())..*next))
                .collect_vec();
            let is_listed =
                |block: &Range<usize>| children.iter().any(|child| child.names.contains(&(block.start as Name)));
            let unlisted = own.iter().position(|block| !is_listed(block));
            let largest = || own.iter().position_max_by_key(|block| block.len()).filter(|&at| own[at].len() > 1);
            unlisted.or_else(largest).map(|at| own.remove(at));
            blocks.extend(own);
        }
        blocks
    }
}

impl Template {
    fn new(blocks: &[Range<usize>], is_ambiguous: bool, is_opaque: bool) -> Template {
        let mut roles = Vec::new();
        for block in blocks {
            roles.resize(roles.len() + block.len(), Role { first: roles.len() as u8, size: block.len() as u8 });
        }
        let holes = blocks.iter().cloned().flatten().map(|hole| hole as Name).collect();
        let has_blocks = blocks.iter().any(|block| block.len() > 1);
        Template { holes, roles: roles.into(), has_blocks, is_ambiguous, is_opaque }
    }
}
