//! What the two ways of packing markings have in common.

use std::sync::Arc;

use crate::net::firing::{Firing, FiringRule, Marking, Seen, Token};
use crate::net::model::{Copies, PlaceId};
use crate::net::symmetry::{Renaming, Symmetry};
use crate::source::{Limit, Result};
use crate::space::packed::{Demand, Layout};

/// One way to fire in one state.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// What is enabled or disabled as a whole: a transition, or a rule of its unfolding.
    pub rule: u32,
    /// The packing's own key for what it does.
    pub effect: u32,
    pub firing: Firing,
    /// Nothing follows it: it is termination, or what follows it is not known.
    pub is_last: bool,
    /// It leads to a later state, in an order that the packing has fixed. So no loop has only such moves.
    pub is_progress: bool,
}

impl Move {
    pub fn new(rule: u32, effect: u32, firing: Firing, is_progress: bool) -> Move {
        Move { rule, effect, firing, is_last: firing.seen == Seen::Termination, is_progress }
    }
}

/// The rules that do one thing to one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group(pub u32);

#[derive(Clone, Copy)]
pub enum Role {
    Adds,
    Removes,
    /// It can be disabled by removing tokens.
    Needs,
    /// It can be disabled, or made to do something else, by adding tokens.
    Fears,
}

impl Role {
    pub const COUNT: usize = 4;

    #[inline]
    pub fn at(self, place: u32) -> Group {
        Group(place * Role::COUNT as u32 + self as u32)
    }
}

/// Some member of the group must fire before a disabled rule can.
#[derive(Clone, Copy)]
pub struct Obstacle {
    pub group: Group,
    /// It is only worth blaming if the set has the group already.
    pub is_coarse: bool,
}

impl From<Group> for Obstacle {
    #[inline]
    fn from(group: Group) -> Obstacle {
        Obstacle { group, is_coarse: false }
    }
}

/// How one rule bears on the others.
#[derive(Default)]
pub struct Relations {
    pub member_of: Vec<Group>,
    /// While it is enabled: those that it may disable, be disabled by, or fail to commute with.
    pub conflicts: Vec<Group>,
    /// While it is disabled for no reason that [`Packing::obstacles`] can name: one of these must fire first.
    pub waits_for: Vec<Group>,
    /// For it to be on a loop of markings, each of these must have a member there too.
    pub undone_by: Vec<Group>,
}

/// Every state that is passed in is laid out as [`Packing::lay_out`] was last told.
pub trait Packing: Sync {
    /// For each of its fields.
    fn demands(&self) -> Vec<Demand>;

    fn lay_out(&mut self, layout: &Layout);

    /// The value of each field in a marking. The demands may grow.
    fn values(&mut self, marking: &Marking) -> Vec<u32>;

    /// Adds the tokens that a field's value stands for.
    fn contents(&self, field: usize, value: u32, tokens: &mut Vec<Copies<Token>>);

    /// The tokens that are in every marking and in no field.
    fn constants(&self) -> &Marking {
        &[]
    }

    /// The fields that tell what is in any of the places.
    fn fields_of(&self, places: &[PlaceId]) -> Vec<usize>;

    /// Adds the moves of a state. Returns false if it must [learn](Packing::learn) about the state first.
    fn moves(&self, state: &[u64], moves: &mut Vec<Move>) -> bool;

    /// Appends each move's target.
    fn apply(&self, state: &[u64], moves: &[Move], targets: &mut Vec<u64>);

    /// The demands may grow. With `doubt`, a firing that meets a limit is a last move, and the limit is kept there.
    fn learn(&mut self, rule: &mut FiringRule, state: &[u64], doubt: Option<&mut Option<Limit>>) -> Result<()>;

    /// Whether a firing may be an error, which a reduction then must not hide.
    fn may_fail(&self) -> bool;

    /// The number of places that its [`Group`]s are about, and the relations of each rule.
    fn relations(&self, rule: &FiringRule) -> (usize, Vec<Relations>);

    /// What is seen of each rule, if that is known to be always the same.
    fn labels(&self, rule: &FiringRule) -> Vec<Option<Seen>>;

    /// Adds those of a disabled rule.
    fn obstacles(&self, rule: u32, state: &[u64], obstacles: &mut Vec<Obstacle>);

    /// Adds those that take longer to find: the tests of variables that it fails.
    fn failing_tests(&self, _rule: u32, _state: &[u64], _obstacles: &mut Vec<Obstacle>) {}

    /// If there are interchangeable tasks, each move leads from now on to a representative of its real target.
    fn use_symmetry(&mut self, _rule: &mut FiringRule) -> Result<Option<Arc<Symmetry>>> {
        Ok(None)
    }

    /// What turns a move's real target into its representative, unless it is one.
    fn renaming(&self, _state: &[u64], _done: &Move) -> Option<Renaming> {
        None
    }

    /// True if no state has two moves with the same event and target.
    fn moves_are_distinct(&self) -> bool {
        false
    }
}
