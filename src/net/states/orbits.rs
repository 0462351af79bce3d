//! One marking to stand for all that differ from it only in which of some interchangeable tasks is which.
//!
//! Each task gets a signature from the tokens that it holds or is named in, and the tasks of a class are sorted by it.
//! Tasks that differ and yet have one signature cost states, but never a verdict: any renaming within classes is sound.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use crate::net::firing::{Marking, Tokens};
use crate::net::model::PlaceId;
use crate::net::symmetry::{Renaming, Symmetry, Task};
use crate::space::packed::hash;

/// The value of each field.
pub type Values = SmallVec<[u32; 64]>;

/// Copies of one token, with the tasks that it names set apart from the rest of it.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Entry {
    shape: u32,
    count: u32,
    names: SmallVec<[Task; 8]>,
}

/// What one value of a field says about the tasks.
struct Form {
    entries: Vec<Entry>,
    /// What it adds to their signatures.
    marks: Vec<(Task, u64)>,
    /// The classes whose members are not interchangeable while the field has this value.
    unsettles: Vec<usize>,
    /// Values are ranked in the order in which they are met, but no renaming changes a rank.
    rank: u32,
    movers: Movers,
}

/// The members of classes that hold a value or are named in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Movers {
    None,
    /// All its renamings are numbered as soon as it is.
    One(Task),
    Several,
}

/// The values of a marking's fields, and what they say about the tasks.
pub struct Reading {
    values: Values,
    signatures: SmallVec<[u64; 32]>,
    /// For each class, how many fields unsettle it.
    unsettling: SmallVec<[u32; 4]>,
}

impl Reading {
    pub fn values(&self) -> &[u32] {
        &self.values
    }
}

struct Slot {
    /// One of its places, and the task whose that is.
    place: PlaceId,
    owner: Option<Task>,
    /// The same field of the first task of the class.
    role: u32,
    forms: Vec<Form>,
    values: FxHashMap<Vec<Entry>, u32>,
}

pub struct Orbits {
    pub symmetry: Arc<Symmetry>,
    leaders: Renaming,
    slot_of: Vec<u32>,
    slots: Vec<Slot>,
    shapes: IndexSet<(PlaceId, String), FxBuildHasher>,
    ranks: IndexSet<(u32, Vec<(u32, u32)>), FxBuildHasher>,
    /// By rank and task, the field and the value of each form with one mover.
    copies: Vec<Vec<Option<(u32, u32)>>>,
}

impl Orbits {
    /// `slot_of` gives each place's field.
    pub fn new(symmetry: Arc<Symmetry>, slot_of: &[u32]) -> Orbits {
        let leaders = symmetry.leaders();
        let places = slot_of.iter().zip((0..).map(PlaceId)).sorted().dedup_by(|a, b| a.0 == b.0);
        let slots = places.map(|(_, place)| Slot {
            place,
            owner: symmetry.task_of(place),
            role: slot_of[symmetry.place(place, &leaders).index()],
            forms: Vec::new(),
            values: FxHashMap::default(),
        });
        let (slots, shapes, ranks) = (slots.collect(), IndexSet::default(), IndexSet::default());
        Orbits { symmetry, leaders, slot_of: slot_of.to_vec(), slots, shapes, ranks, copies: Vec::new() }
    }

    /// How many of a field's values have been [added](Orbits::add).
    pub fn known(&self, slot: usize) -> usize {
        self.slots[slot].forms.len()
    }

    /// Takes in the next value of a field, and gives the renamings of it that must be added too.
    pub fn add(&mut self, slot: usize, contents: &Marking, tokens: &Tokens) -> Vec<Renaming> {
        let Orbits { symmetry, leaders, shapes, ranks, copies, .. } = self;
        let Slot { owner, role, forms, values, .. } = &mut self.slots[slot];
        let (mut entries, mut marks) = (Vec::new(), Vec::new());
        for copies in contents {
            let (value, mut names) = (tokens.value(copies.token), SmallVec::new());
            symmetry.each_mention(value, &mut |task| names.push(task));
            let shape = (symmetry.place(copies.token.place, leaders), format!("{:?}", symmetry.value(value, leaders)));
            let entry = Entry { shape: shapes.insert_full(shape).0 as u32, count: copies.count, names };
            for (position, &task) in (0..).zip(owner.iter().chain(&entry.names)) {
                let is_own = u64::from(Some(task) == *owner);
                marks.push((task, hash(&[entry.shape.into(), entry.count.into(), position, is_own])));
            }
            entries.push(entry);
        }
        entries.sort_unstable();
        let classes = symmetry.classes.iter();
        let unsettles = classes.positions(|it| contents.iter().any(|held| it.unsettled.contains(&held.token.place)));
        let rank = ranks.insert_full((*role, entries.iter().map(|entry| (entry.shape, entry.count)).collect())).0;
        values.insert(entries.clone(), forms.len() as u32);
        let class_of = |task: &Task| symmetry.classes.iter().find(|class| class.members.contains(task));
        let mentioned = owner.iter().chain(entries.iter().flat_map(|entry| &entry.names));
        let movers =
            match mentioned.filter_map(|task| Some((*task, class_of(task)?))).unique_by(|it| it.0).at_most_one() {
                Ok(None) => Movers::None,
                Ok(Some((task, _))) => Movers::One(task),
                Err(_) => Movers::Several,
            };
        forms.push(Form { entries, marks, unsettles: unsettles.collect(), rank: rank as u32, movers });
        let Movers::One(task) = movers else { return Vec::new() };
        copies.resize(ranks.len(), Vec::new());
        let is_first = copies[rank].is_empty();
        copies[rank].resize(leaders.len(), None);
        copies[rank][task as usize] = Some((slot as u32, forms.len() as u32 - 1));
        let others =
            class_of(&task).into_iter().flat_map(|class| &class.members).filter(|&&other| is_first && other != task);
        let swap = |&other: &Task| {
            let mut swap = symmetry.identity();
            swap.swap(task.into(), other.into());
            swap
        };
        others.map(swap).collect()
    }

    /// Whether every renaming of a field's value is sure to have a number.
    #[inline]
    pub fn is_closed(&self, slot: usize, value: u32) -> bool {
        self.slots[slot].forms[value as usize].movers != Movers::Several
    }

    pub fn read(&self, values: Values) -> Reading {
        let (signatures, unsettling) = (smallvec![0; self.leaders.len()], smallvec![0; self.symmetry.classes.len()]);
        let mut reading = Reading { values, signatures, unsettling };
        (0..self.slots.len()).for_each(|slot| self.count(&mut reading, slot, 1));
        reading
    }

    /// The reading once some fields have new values.
    #[inline]
    pub fn changed(&self, reading: &Reading, changes: &[(u32, u32)]) -> Reading {
        let mut reading = Reading {
            values: SmallVec::from_slice(&reading.values),
            signatures: SmallVec::from_slice(&reading.signatures),
            unsettling: SmallVec::from_slice(&reading.unsettling),
        };
        for &(slot, value) in changes {
            self.count(&mut reading, slot as usize, -1);
            reading.values[slot as usize] = value;
            self.count(&mut reading, slot as usize, 1);
        }
        reading
    }

    #[inline(always)]
    fn count(&self, reading: &mut Reading, slot: usize, sign: i32) {
        let form = &self.slots[slot].forms[reading.values[slot] as usize];
        for &class in &form.unsettles {
            reading.unsettling[class] = reading.unsettling[class].wrapping_add_signed(sign);
        }
        for &(task, mark) in &form.marks {
            let signature = &mut reading.signatures[task as usize];
            *signature = signature.wrapping_add(mark.wrapping_mul(sign as u64));
        }
    }

    /// What turns a marking into its representative, unless it is one.
    pub fn renaming(&self, Reading { signatures, unsettling, .. }: &Reading) -> Option<Renaming> {
        let (signature, mut renaming) = (|task: &Task| signatures[*task as usize], None);
        for (class, &unsettling) in self.symmetry.classes.iter().zip(unsettling) {
            if unsettling == 0 && !class.members.iter().is_sorted_by_key(signature) {
                let (mut order, renaming) =
                    (Renaming::from_slice(&class.members), renaming.get_or_insert_with(|| self.symmetry.identity()));
                order.sort_by_key(signature);
                order.iter().zip(&class.members).for_each(|(&from, &to)| renaming[from as usize] = to);
            }
        }
        renaming
    }

    /// The field that takes the place of another.
    pub fn image(&self, slot: usize, renaming: &[Task]) -> usize {
        self.slot_of[self.symmetry.place(self.slots[slot].place, renaming).index()] as usize
    }

    /// Tells the fields that a renaming may change, and their new values. Fails with one whose renamed contents have no
    /// number yet.
    #[inline]
    pub fn rename(&self, values: &[u32], renaming: &[Task], mut set: impl FnMut(usize, u32)) -> Result<(), usize> {
        let moves = |task: Task| renaming[task as usize] != task;
        for (index, (slot, &value)) in self.slots.iter().zip(values).enumerate() {
            let form = &slot.forms[value as usize];
            match form.movers {
                Movers::One(task) if moves(task) => {
                    let copy = self.copies[form.rank as usize][renaming[task as usize] as usize];
                    copy.map(|(image, value)| set(image as usize, value)).ok_or(index)?;
                }
                Movers::Several if form.marks.iter().any(|&(task, _)| moves(task)) => {
                    let renamed = |entry: &Entry| Entry {
                        names: entry.names.iter().map(|&task| renaming[task as usize]).collect(),
                        ..*entry
                    };
                    let (mut entries, image) =
                        (form.entries.iter().map(renamed).collect::<SmallVec<[_; 4]>>(), self.image(index, renaming));
                    entries.sort_unstable();
                    set(image, *self.slots[image].values.get(&entries[..]).ok_or(index)?);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether some changes, each of a field from one value to another, lead to a later marking in an order that no
    /// renaming upsets: by the sum of the ranks in each role.
    pub fn is_progress(&self, changes: impl Iterator<Item = (usize, u32, u32)>) -> bool {
        let rank = |slot: usize, value: u32| i64::from(self.slots[slot].forms[value as usize].rank);
        let gains = changes.map(|(slot, old, new)| (self.slots[slot].role, rank(slot, new) - rank(slot, old)));
        gains
            .into_grouping_map()
            .sum()
            .into_iter()
            .filter(|&(_, gain)| gain != 0)
            .min()
            .is_some_and(|(_, gain)| gain > 0)
    }
}
